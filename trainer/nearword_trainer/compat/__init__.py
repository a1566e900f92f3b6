"""gensim's `Word2Vec` and its companions, trained by nearword's kernels."""

# ruff: noqa: E402
from nearword.runtime.environment import require

require("numba", "Training")

from nearword.compat import KeyedVectors
from nearword_trainer.compat.callbacks import CallbackAny2Vec
from nearword_trainer.compat.sentences import LineSentence, PathLineSentences, Text8Corpus
from nearword_trainer.compat.word2vec import Word2Vec

__all__ = [
    "CallbackAny2Vec",
    "KeyedVectors",
    "LineSentence",
    "PathLineSentences",
    "Text8Corpus",
    "Word2Vec",
]
