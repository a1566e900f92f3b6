"""A vocabulary, its matrix of vectors, and the ways in which a typed word is found in it."""
