"""Writing the corpus's own text and its inverted index into a model, for `keep_text`."""
