"""An encoder's states for its own word pieces, from which a static model is distilled."""

import re

import numpy as np

from nearword.runtime.arrays import Floats
from nearword.text_models.neural.contextual import MaskedTransformer

RESERVED = re.compile(r"\[unused\d+\]")


class PieceEncoder(MaskedTransformer):
    """A transformer that is given pieces by their ids, and hosted in a child process."""

    def describe(self) -> tuple[str, list[int], bool]:
        """Its tokenizer as JSON, the ids that texts can hold, and whether it fills masks."""
        tokenizer, special = self._tokenizer, set(self._tokenizer.all_special_ids)
        ids = [at for piece, at in tokenizer.get_vocab().items() if not RESERVED.fullmatch(piece)]
        definition = tokenizer.backend_tokenizer.to_str()
        return definition, sorted({*ids} - special), not self._missing_weights

    def states(self, texts: list[list[int]], layer: int | None) -> Floats:
        """For texts of one length, the states of the opening mark and then of each piece."""
        inputs = [self._window(ids, (0, len(ids))) for ids in texts]
        unique = list(dict.fromkeys(window.ids for window in inputs))
        found = dict(self._hidden_states.at_layer(unique, self._resolve_layer(layer)))
        return np.stack([found[w.ids][np.r_[0, w.word]] for w in inputs])
