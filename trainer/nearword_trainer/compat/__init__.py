"""gensim's `Word2Vec` and its companions, trained by nearword's kernels."""

# ruff: noqa: E402
from nearword.runtime.environment import require

require("numba", "Training")

from nearword.compat import KeyedVectors
from nearword_trainer.compat.callbacks import CallbackAny2Vec
from nearword_trainer.compat.fasttext import FastText
from nearword_trainer.compat.phrases import ENGLISH_CONNECTOR_WORDS, FrozenPhrases, Phraser, Phrases
from nearword_trainer.compat.sentences import (
    LineSentence,
    PathLineSentences,
    Text8Corpus,
    simple_preprocess,
)
from nearword_trainer.compat.word2vec import Word2Vec

__all__ = [
    "ENGLISH_CONNECTOR_WORDS",
    "CallbackAny2Vec",
    "FastText",
    "FrozenPhrases",
    "KeyedVectors",
    "LineSentence",
    "PathLineSentences",
    "Phraser",
    "Phrases",
    "Text8Corpus",
    "Word2Vec",
    "simple_preprocess",
]

NOT_OFFERED = dict.fromkeys(["Doc2Vec", "TaggedDocument"], "`Model.embed` gives a text a vector.")
NOT_OFFERED |= dict.fromkeys(
    ["LdaModel", "LdaMulticore", "LsiModel", "HdpModel", "Nmf", "CoherenceModel", "TfidfModel"],
    "It has no topic models.",
)


def __getattr__(name: str) -> object:
    if name in NOT_OFFERED:
        raise ImportError(
            f"nearword does not offer {name}: take it from gensim. {NOT_OFFERED[name]}"
        )
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
