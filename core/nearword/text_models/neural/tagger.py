"""A transformer in torch that tags each word of a text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from transformers import AutoModelForTokenClassification

from nearword.runtime.arrays import Floats, Ints
from nearword.text_models.neural.windows import WindowedNetwork


@dataclass(frozen=True)
class WordTagger(WindowedNetwork):
    """A token classification model. A word takes the tag of its first piece."""

    title = "tagger"
    auto_class = AutoModelForTokenClassification
    architecture = "ForTokenClassification"

    @torch.inference_mode()
    def tag(self, texts: Sequence[str]) -> list[tuple[Ints, Ints, Ints, Floats]]:
        """For each text, its words' starts, ends, labels and probabilities.

        A piece that two windows hold is tagged by the one that shows more on either side of it.
        """
        read = [self.read(text, self.max_length) for text in texts]
        windows = [(at, window) for at, text in enumerate(read) for window in text.windows]
        labels = [np.zeros(len(text.piece_ends), np.int64) for text in read]
        scores = [np.zeros(len(text.piece_ends)) for text in read]
        margins = [np.full(len(text.piece_ends), -1) for text in read]
        for indices, output in self.batches([window.input for _, window in windows]):
            best_scores, best_labels = (v.cpu().numpy() for v in output.logits.softmax(-1).max(-1))
            for row, index in enumerate(indices):
                at, window = windows[index]
                pieces = np.arange(window.first, window.stop)
                margin = np.minimum(pieces - window.first, window.stop - 1 - pieces)
                better = margin > margins[at][pieces]
                margins[at][pieces[better]] = margin[better]
                labels[at][pieces[better]] = best_labels[row, window.text_places][better]
                scores[at][pieces[better]] = best_scores[row, window.text_places][better]
        return [
            (words.starts, words.ends, labels[at][words.pieces], scores[at][words.pieces])
            for at, (_, words, _) in enumerate(read)
        ]
