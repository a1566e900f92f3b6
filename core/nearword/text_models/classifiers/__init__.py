"""Text classifiers: their stored form, and the probabilities that they give."""
