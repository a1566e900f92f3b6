"""Whole jobs on a corpus, from reading it to publishing a model."""
