"""gensim's `KeyedVectors`, with its arguments, return types and errors, and without gensim."""

from nearword.compat.keyed_vectors import KeyedVectors

__all__ = ["KeyedVectors"]
