"""`KeyedVectors`: vectors by key, with their similarities, evaluation and files."""

from copy import deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from nearword.compat import evaluation, storage, word2vec_files
from nearword.compat.arguments import PathOrFile, warn_without_effect
from nearword.compat.similarity import VectorSimilarity
from nearword.files.finding import StrPath
from nearword.formats.gensim import empty_keyed_vectors, set_keys
from nearword.lifecycle.from_memory import origin_in_memory


class KeyedVectors(VectorSimilarity):
    """gensim 4's `KeyedVectors`. `save` writes a nearword model, and `load` opens any.

    It starts with `count` empty rows, each of `vector_size` numbers of the type `dtype`.
    """

    evaluate_word_analogies = evaluation.evaluate_word_analogies
    evaluate_word_pairs = evaluation.evaluate_word_pairs
    log_accuracy = staticmethod(evaluation.log_accuracy)
    log_evaluate_word_pairs = staticmethod(evaluation.log_evaluate_word_pairs)
    save_word2vec_format = word2vec_files.save_word2vec_format
    intersect_word2vec_format = word2vec_files.intersect_word2vec_format

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathOrFile,
        fvocab: PathOrFile | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool = False,
    ) -> Self:
        """Read word2vec's text or binary format or, with `no_header`, GloVe's.

        `fvocab` is a file of `word count` lines. `encoding` and `unicode_errors` decode the words,
        `limit` reads only the first ones, and `datatype` is the type of the vectors.
        """
        words, matrix = word2vec_files.read_vectors(
            fname,
            binary=binary,
            encoding=encoding,
            errors=unicode_errors,
            limit=limit,
            dtype=datatype,
            no_header=no_header,
        )
        loaded = cls(matrix.shape[1], dtype=datatype)
        set_keys(loaded, words)
        loaded.vectors = matrix
        loaded.expandos["count"] = word2vec_files.read_counts(fvocab, words, unicode_errors)
        return loaded

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None) -> Self:
        """Open a model directory. With `mmap="r"` its vectors are mapped, and read-only."""
        model = storage.open_model(fname)
        loaded = cls(model.space.dim)
        storage.fill(loaded, model, mmap)
        return loaded

    def save(self, fname_or_handle: StrPath, **pickling: Any) -> None:
        """Write a model directory, never a pickle. It replaces a model or file of that name."""
        warn_without_effect(**dict.fromkeys(pickling, True))
        storage.save_model(self, fname_or_handle, origin_in_memory())

    def to_gensim(self) -> Any:
        """A copy as gensim's own class, for libraries that accept no other."""
        copy = empty_keyed_vectors(self.vector_size)
        for name in ("index_to_key", "key_to_index", "next_index", "expandos"):
            setattr(copy, name, deepcopy(getattr(self, name)))
        copy.vectors = np.array(self.vectors)
        return copy
