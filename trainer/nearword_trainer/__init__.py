"""Learning word vectors and classifiers from text."""
