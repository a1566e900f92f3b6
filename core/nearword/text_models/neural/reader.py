"""A transformer in torch that finds the span of a passage that answers a question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from transformers import AutoModelForQuestionAnswering

from nearword.runtime.arrays import Floats
from nearword.text_models.neural.windows import WindowedNetwork, WindowedText
from nearword.vectors.index.search import top_k

# As BERT was fine-tuned on SQuAD (Devlin et al. 2019).
WINDOW_PIECES, MAX_ANSWER_PIECES = 384, 30
# Most of a window's best spans overlap one another, and only one of those is kept.
CANDIDATES_PER_ANSWER = 50


class Found(NamedTuple):
    """An answer's probability, its passage's index, and its character offsets there."""

    score: float
    passage: int
    start: int
    end: int


@dataclass(frozen=True)
class SpanReader(WindowedNetwork):
    """An extractive question answering model."""

    title = "reader"
    auto_class = AutoModelForQuestionAnswering
    architecture = "ForQuestionAnswering"

    def read_passage(self, question: str, passage: str) -> WindowedText:
        return self.read(passage, min(WINDOW_PIECES, self.max_length), question.strip())

    @torch.inference_mode()
    def answer(self, question: str, passages: Sequence[str], k: int) -> list[Found]:
        """The `k` likeliest spans of whole words that do not overlap, the best first.

        A score is P(start) * P(end). One softmax covers every piece of every passage, and the
        first special piece, which stands for no answer. So windows and passages are comparable.
        """
        read = [self.read_passage(question, passage) for passage in passages]
        windows = [
            (at, w) for at, text in enumerate(read) if len(text.words.pieces) for w in text.windows
        ]
        if not windows:
            return []
        piece_logits = [np.full((2, len(text.piece_ends)), -np.inf) for text in read]
        no_answer, candidates = np.full((2, 1), np.inf), []
        for indices, output in self.batches([window.input for _, window in windows]):
            batch = torch.stack([output.start_logits, output.end_logits], 1).double().cpu().numpy()
            for index, logits in zip(indices, batch, strict=True):
                at, window = windows[index]
                inside, pieces = logits[:, window.text_places], slice(window.first, window.stop)
                piece_logits[at][:, pieces] = np.maximum(piece_logits[at][:, pieces], inside)
                no_answer = np.minimum(no_answer, logits[:, :1])
                candidates += [
                    (logit, at, window.first + first, window.first + last)
                    for logit, first, last in _best_spans(inside, k * CANDIDATES_PER_ANSWER)
                ]
        total = np.logaddexp.reduce(np.hstack([no_answer, *piece_logits]), axis=1).sum()
        answers: list[Found] = []
        for logit, at, first, last in sorted(candidates, reverse=True):
            words = read[at].words
            first, last = (words.pieces.searchsorted([first, last], "right") - 1).clip(min=0)
            start, end = int(words.starts[first]), int(words.ends[last])
            if not any(a.passage == at and a.start < end and start < a.end for a in answers):
                answers.append(Found(float(np.exp(logit - total)), at, start, end))
            if len(answers) == k:
                break
        return answers


def _best_spans(logits: Floats, count: int) -> Iterator[tuple[float, int, int]]:
    """The best sums of a start's and an end's logits, with the first and last piece of each."""
    length = logits.shape[1]
    firsts, lasts = np.nonzero(np.tri(length, k=MAX_ANSWER_PIECES - 1) - np.tri(length, k=-1))
    sums = logits[0, firsts] + logits[1, lasts]
    best = top_k(sums, count)
    return zip(sums[best].tolist(), firsts[best].tolist(), lasts[best].tolist(), strict=True)
