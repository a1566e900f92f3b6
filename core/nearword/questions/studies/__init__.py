"""Comparisons across corpora, languages and people."""
