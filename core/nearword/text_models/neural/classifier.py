"""A transformer in torch that classifies texts, or pairs of texts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from tokenizers import Encoding
from transformers import AutoModelForSequenceClassification

from nearword.runtime.arrays import Floats
from nearword.text.tokenizer import WORD
from nearword.text_models.neural.network import Input, Network, encodable
from nearword.text_models.neural.quantized import quantize

# Text past this many characters a piece is not even tokenized, since it would be cut anyway.
MAX_CHARACTERS_PER_PIECE = 16


@dataclass(frozen=True)
class SequenceClassifier(Network):
    """A sequence classification model. It reads as much of a text as fits at once."""

    title = "classifier"
    auto_class = AutoModelForSequenceClassification
    architecture = "ForSequenceClassification"

    @torch.inference_mode()
    def predict(self, items: Sequence[Sequence[str]]) -> tuple[Floats, Floats]:
        """Each item's logits and coverage. An item is one text or two."""
        encodings = list(map(self._encode, items))
        rows: dict[int, Floats] = {}
        for indices, output in self.batches([Input(e.ids, e.type_ids) for e in encodings]):
            rows.update(zip(indices, output.logits.cpu().numpy(), strict=True))
        logits = np.stack([rows[at] for at in range(len(items))])
        return logits, np.array(list(map(self._coverage, items, encodings)))

    def inputs(self, items: Sequence[Sequence[str]]) -> list[Input]:
        return [Input(e.ids, e.type_ids) for e in map(self._encode, items)]

    def count_pieces(self, items: Sequence[Sequence[str]]) -> int:
        return sum(len(self._encode(item)) for item in items)

    def speed_up(self) -> None:
        """Give the encoder 8-bit weights. It can then no longer be trained or saved."""
        quantize(self.model.base_model)
        if self.model.config.model_type == "distilbert":
            # Only the first piece's last state is read, so the others' need not be computed.
            feed_forward = self.model.base_model.transformer.layer[-1].ffn
            feed_forward.register_forward_pre_hook(lambda _, states: (states[0][:, :1],))

    def _encode(self, item: Sequence[str]) -> Encoding:
        longest = MAX_CHARACTERS_PER_PIECE * self.max_length
        return self.tokenizer.encode(*(encodable(text[:longest]) for text in item))

    def _coverage(self, item: Sequence[str], encoding: Encoding) -> float:
        """The share of words that are neither unknown to the tokenizer nor truncated."""
        unknown = getattr(self.tokenizer.model, "unk_token", None)
        covered = [np.zeros(len(text), bool) for text in item]
        pieces = zip(encoding.sequence_ids, encoding.offsets, encoding.tokens, strict=True)
        for text, (start, end), piece in pieces:
            if text is not None and piece != unknown:
                covered[text][start:end] = True
        known = [
            covered[n][word.start()] for n, text in enumerate(item) for word in WORD.finditer(text)
        ]
        return float(np.mean(known)) if known else 0.0


def open_quantized(files: Mapping[str, str], segment_ids: bool) -> SequenceClassifier:
    """Load a stored classifier whose last layer was fitted to an 8-bit encoder."""
    classifier = SequenceClassifier.open(files, segment_ids)
    classifier.speed_up()
    return classifier
