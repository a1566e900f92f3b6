"""The questions that a model answers, by subject."""
