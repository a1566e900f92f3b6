"""`FastText`: gensim's arguments and attributes, over nearword's subword skip-gram."""

import logging
from typing import Any, Self

import numpy as np

from nearword.compat import storage
from nearword.compat.arguments import Unsupported, warn_without_effect
from nearword.files.finding import StrPath
from nearword.text.ngrams import NgramScheme
from nearword.vectors.subwords import Subwords
from nearword_trainer.compat.vocabulary import Sentences
from nearword_trainer.compat.word2vec import Word2Vec


class FastText(Word2Vec):
    """gensim 4's `FastText`, whose `wv` gives any word a vector. It always trains skip-gram.

    Its n-grams have `min_n` to `max_n` characters, and with `max_n=0` or `bucket=0` it has none.
    Each has a row to itself, so `bucket` sets no size. The other arguments are `Word2Vec`'s.
    """

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: StrPath | None = None,
        *,
        min_n: int = 3,
        max_n: int = 6,
        bucket: int = 2_000_000,
        word_ngrams: int = 1,
        **options: Any,
    ) -> None:
        if word_ngrams != 1 or options.get("hs"):
            raise Unsupported(
                "`word_ngrams` and `hs` are not supported in FastText. Leave them out."
            )
        if options.get("sg") == 0:
            logging.getLogger("nearword").warning("FastText trains skip-gram, whatever `sg` is.")
        warn_without_effect(shrink_windows=not options.pop("shrink_windows", True))
        self._scheme = NgramScheme(int(min_n), int(max_n)) if bucket and max_n >= min_n else None
        options["sg"] = 1
        super().__init__(sentences, corpus_file, **options)

    def prepare_weights(self, update: bool = False) -> None:
        """Give the keys their vectors before training. A new one starts from its n-grams."""
        wv, known = self.wv, len(self.wv.vectors)
        super().prepare_weights(update)
        if update and wv.subwords:
            wv.vectors[known:] += wv.subwords.compose(list(map(str, wv.index_to_key[known:])))
        elif self._scheme:
            wv.subwords = Subwords(self._scheme, wv.vectors[:0], np.zeros(0, np.uint32))

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None) -> Self:
        """Open any model with its n-grams, ready to train on."""
        loaded = super().load(fname, mmap)
        loaded.wv.subwords = storage.open_model(fname).space.subwords
        loaded._scheme = loaded.wv.subwords.scheme if loaded.wv.subwords else None
        return loaded
