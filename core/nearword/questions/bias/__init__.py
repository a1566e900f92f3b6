"""Axes defined by word pairs, and measuring, reporting and removing bias along them."""
