"""A vector for each use of a word, from a transformer that reads its passage."""

import os
from collections.abc import Sequence

import numpy as np

from nearword.parts.kept_text import NO_WORD, StoredText
from nearword.parts.loaded import LoadedModel
from nearword.questions.contextual.encoder import RemoteEncoder
from nearword.questions.passages import Passage, quote
from nearword.runtime.arrays import Floats

# The last layers predict the word's piece, and those before them tell its senses apart best.
DEPTH = 0.75
BACKGROUND_USES = 200
MAX_REMEMBERED = 30_000


class PassageEncoder:
    """Reads the marked word of a model's passages. Open it with `model.opened`.

    Each dimension is standardised over random words of the corpus, or a few would outweigh the
    rest. Vectors are remembered, since every question reads the same control words.
    """

    def __init__(
        self, model: LoadedModel, transformer: RemoteEncoder | str | os.PathLike[str]
    ) -> None:
        if not isinstance(transformer, RemoteEncoder):
            transformer = RemoteEncoder(transformer)
        self._encoder = transformer
        self.name = self._encoder.name
        self._layer = round(DEPTH * self._encoder.remote.call("depth"))
        self._remembered: dict[tuple[str, int, int], Floats] = {}
        stored = model.opened(StoredText)
        positions = np.random.default_rng(0).integers(len(stored.tokens), size=BACKGROUND_USES)
        positions = positions[stored.tokens[positions] != NO_WORD]
        passages = (quote(stored, model.space, [at]) for at in positions.tolist())
        background = self._read(list(filter(None, passages)))
        self._mean, self._scale = background.mean(axis=0), background.std(axis=0).clip(min=1e-6)

    def vectors(self, passages: Sequence[Passage]) -> Floats:
        return (self._read(passages).reshape(-1, len(self._mean)) - self._mean) / self._scale

    def _read(self, passages: Sequence[Passage]) -> Floats:
        if len(self._remembered) > MAX_REMEMBERED:
            self._remembered = {}
        known = self._remembered
        keys = [(p.text, p.matches[0].start, p.matches[0].end) for p in passages]
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            texts, spans = [key[0] for key in new], [[key[1:]] for key in new]
            read = self._encoder.remote.call("in_context", texts, spans, self._layer)
            known.update(zip(new, read["vectors"], strict=True))
        return np.array([known[key] for key in keys], np.float32)
