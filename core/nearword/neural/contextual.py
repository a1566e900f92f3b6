"""An encoder such as BERT: the vectors of words in context, and its guesses at a mask."""

from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AutoModelForMaskedLM

from nearword.files.hub import public_name
from nearword.neural.layers import Ids, Layers
from nearword.neural.pretrained import load
from nearword.runtime.arrays import Floats, Mask
from nearword.runtime.errors import InvalidRequest, MissingPart, UnknownModel, check_limit
from nearword.text.spans import Span, window_around

FAMILY = "an encoder of BERT's family"


class View(NamedTuple):
    """What the model reads, special pieces included, and where in it the word of interest is."""

    ids: Ids
    word: slice
    cut: bool


class Contextual:
    def __init__(self, source: str) -> None:
        self._name = public_name(source)
        self._tokenizer, self._model, longest, self._untrained = load(
            source, AutoModelForMaskedLM, lacking=FAMILY, head_optional=True
        )
        if self._model.config.is_encoder_decoder or not self._tokenizer.is_fast:
            raise UnknownModel(f"{self._name} is not {FAMILY} with a tokenizer.json.")
        probe = self._tokenizer("a", return_special_tokens_mask=True)
        first, last = np.flatnonzero(np.equal(probe["special_tokens_mask"], 0))[[0, -1]]
        self._opening, self._closing = probe["input_ids"][:first], probe["input_ids"][last + 1 :]
        self._room = longest - len(self._opening) - len(self._closing)
        padding = self._tokenizer.pad_token_id or 0
        self._layers = Layers(self._model.base_model, padding, tuple(probe["input_ids"]))

    def in_context(
        self, texts: list[str], spans: list[list[Span]], layer: int | None
    ) -> dict[str, Any]:
        """`spans` are the characters of the uses in each text."""
        layer = self._checked(layer)
        encoded, views = self._encode(texts, return_offsets_mapping=True), []
        for ids, offsets, uses in zip(
            encoded["input_ids"], encoded["offset_mapping"], spans, strict=True
        ):
            starts, ends = np.reshape(offsets, (-1, 2)).T
            for start, end in uses:
                inside = np.flatnonzero((starts < end) & (ends > start)).tolist()
                if not inside:
                    raise InvalidRequest(f"{self._name} ignores that word's characters.", "word")
                check_limit("word", len(inside), self._room, "pieces")
                views.append(self._view(ids, (inside[0], inside[-1] + 1)))
        return {
            "layer": layer,
            "vectors": self._vectors(views, layer),
            "pieces": [self._tokenizer.convert_ids_to_tokens(v.ids[v.word]) for v in views],
            "cut": [view.cut for view in views],
        }

    def alone(self, words: list[str], layer: int) -> tuple[Mask, Floats]:
        """Which words can be spelt, and the vectors of those."""
        # RoBERTa's pieces include the space before a word.
        spellings = self._encode([f" {word}" for word in words])["input_ids"]
        unknown = self._tokenizer.unk_token_id
        spelt = np.array([0 < len(ids) <= self._room and unknown not in ids for ids in spellings])
        views = [self._view(spellings[at], (0, len(spellings[at]))) for at in np.flatnonzero(spelt)]
        return spelt, self._vectors(views, layer)

    def width(self, layer: int) -> int:
        return self._layers.widths[self._checked(layer)]

    @torch.inference_mode()
    def fill_mask(self, around: list[str], k: int, targets: list[str]) -> tuple[list[Any], bool]:
        """`around` is the text before, between and after the masks."""
        tokenizer = self._tokenizer
        if self._untrained or tokenizer.mask_token is None:
            raise MissingPart(
                f"{self._name} was saved without the layer that fills masks. Choose a masked "
                "language model, such as google-bert/bert-base-uncased, with --transformer."
            )
        ids = tokenizer(tokenizer.mask_token.join(around), add_special_tokens=False)["input_ids"]
        places = np.flatnonzero(np.equal(ids, tokenizer.mask_token_id)).tolist()
        if len(places) != len(around) - 1:
            raise InvalidRequest("Write each mask in the text as [MASK].", "text")
        views = [self._view(ids, (at, at + 1)) for at in places]
        filled, read = [], None
        for view, before in zip(views, around, strict=False):
            if view.ids != read:
                read, logits = view.ids, self._model(input_ids=torch.tensor([view.ids])).logits[0]
            chances = logits[view.word.start].softmax(-1)
            spelt = {self._piece(target, before[-1:].isspace()) for target in targets}
            allowed = torch.tensor(sorted(spelt)) if targets else torch.arange(len(tokenizer))
            allowed = allowed[allowed < len(chances)]
            scores, best = chances[allowed].topk(min(k, len(allowed)))
            filled.append(self._candidates(view, allowed[best].tolist(), scores.tolist()))
        return filled, views[0].cut

    def _candidates(self, view: View, tokens: list[int], scores: list[float]) -> list[Any]:
        decode, at = self._tokenizer.decode, view.word.start
        # As in transformers' pipeline, special pieces are shown only beside other masks.
        plain = view.ids.count(self._tokenizer.mask_token_id) == 1
        return [
            (
                decode([token]).strip(),
                score,
                token,
                decode([*view.ids[:at], token, *view.ids[at + 1 :]], skip_special_tokens=plain),
            )
            for token, score in zip(tokens, scores, strict=True)
        ]

    def _piece(self, target: str, after_space: bool) -> int:
        """The target as it would be spelt in the mask's place, or as a piece such as `##ing`."""
        (ids,) = self._encode([" " * after_space + target.strip()])["input_ids"]
        token = ids[0] if len(ids) == 1 else self._tokenizer.convert_tokens_to_ids(target)
        if token not in (None, self._tokenizer.unk_token_id):
            return token
        spelling = " ".join(self._tokenizer.convert_ids_to_tokens(ids)) or "nothing"
        raise InvalidRequest(
            f"A mask stands for one piece, and {self._name} reads {target!r} as {spelling}. "
            "Choose a commoner word.",
            "targets",
        )

    def _encode(self, texts: list[str], **options: bool) -> Any:
        """A `[SEP]` in a user's text stays text."""
        return self._tokenizer(
            texts, add_special_tokens=False, split_special_tokens=True, **options
        )

    def _checked(self, layer: int | None) -> int:
        last = len(self._layers.widths) - 1
        if layer is not None and not 0 <= layer <= last:
            raise InvalidRequest(f"layer is {layer}; {self._name} has layers 0 to {last}.", "layer")
        return last if layer is None else layer

    def _view(self, ids: list[int], span: Span) -> View:
        start, stop = window_around(span, len(ids), self._room)
        shift = len(self._opening) - start
        seen = (*self._opening, *ids[start:stop], *self._closing)
        return View(seen, slice(span[0] + shift, span[1] + shift), len(ids) > self._room)

    def _vectors(self, views: list[View], layer: int) -> Floats:
        rows_of: dict[Ids, list[int]] = {}
        for row, view in enumerate(views):
            rows_of.setdefault(view.ids, []).append(row)
        vectors = np.empty((len(views), self.width(layer)), np.float32)
        for ids, states in self._layers.read(list(rows_of), layer):
            for row in rows_of[ids]:
                vectors[row] = states[views[row].word].mean(axis=0)
        return vectors
