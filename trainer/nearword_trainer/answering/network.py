"""Fine-tuning a reader. Only a child process imports this."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import cross_entropy

from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidFile, TooLarge
from nearword.text_models.neural.reader import SpanReader
from nearword_trainer.answering.squad import Question
from nearword_trainer.fine_tuning import loop
from nearword_trainer.fine_tuning.process import Report
from nearword_trainer.fine_tuning.settings import Schedule


def fine_tune(
    encoder: str,
    schedule: Schedule,
    train: Sequence[Question],
    dev: Sequence[Question],
    seed: int,
    folder: Path,
    report: Report,
) -> tuple[dict[str, Any], list[str]]:
    """Train and save a reader. Return its description, and its answers to the `dev` questions."""
    torch.manual_seed(seed)
    reader = loop.load_as_is(SpanReader, encoder)
    inputs, places = [], []
    for question in train:
        try:
            text = reader.read_passage(question.text, question.context)
        except TooLarge as error:
            raise InvalidFile(
                f"The question {question.text[:60]!r} is too long for this encoder. Shorten it.",
                "data",
            ) from error
        first, last = -1, -1
        if question.span:
            start, end = question.span
            first, last = text.piece_ends.searchsorted([start + 1, end]).tolist()
        for window in text.windows:
            shift, holds_it = (
                window.offset - window.first,
                window.first <= first <= last < window.stop,
            )
            inputs.append(window.input)
            # The first special piece stands for no answer.
            places.append((first + shift, last + shift) if holds_it else (0, 0))
    targets = torch.tensor(places)

    def loss_of(indices: Ints, output: Any) -> torch.Tensor:
        logits = torch.stack([output.start_logits, output.end_logits], dim=-1)
        return cross_entropy(logits, targets[indices].to(logits.device), reduction="sum") / 2

    loop.optimise(reader, inputs, loss_of, schedule, seed, report)
    answers = []
    for done, question in enumerate(dev, 1):
        found = reader.answer(question.text, [question.context], 1)
        answers.append(question.context[found[0].start : found[0].end] if found else "")
        report("Scoring", done, len(dev), "questions")
    loop.save(reader, folder)
    return {"segment_ids": reader.segment_ids}, answers
