"""Splitting text into words and character n-grams."""
