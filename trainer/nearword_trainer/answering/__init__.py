"""Training readers, which find the answer to a question in a passage."""
