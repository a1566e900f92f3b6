"""Making a tagger or a reader. Only a child process imports this."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidFile, TooLarge
from nearword.text_models.classifiers.tags import SAME_WORD, TaggedWord
from nearword.text_models.neural.reader import SpanReader
from nearword.text_models.neural.tagger import WordTagger
from nearword.text_models.neural.windows import Words
from nearword_trainer.classifier import tuning_loop
from nearword_trainer.classifier.conll import Sentence
from nearword_trainer.classifier.squad import Question
from nearword_trainer.classifier.tuning import FineTuning
from nearword_trainer.classifier.tuning_loop import Report

# The target of a piece that no loss is taken on.
IGNORED = -100


def attach_tagger(source: str, folder: Path, report: Report) -> dict[str, Any]:
    """Copy into `folder` a model that is a tagger already, and describe it."""
    tagger = tuning_loop.load_tuned(WordTagger, source)
    tuning_loop.save(tagger, folder)
    return {"labels": tuning_loop.labels_of(tagger), "segment_ids": tagger.segment_ids}


def attach_reader(source: str, folder: Path, report: Report) -> dict[str, Any]:
    """Copy into `folder` a model that is a reader already, and describe it."""
    reader = tuning_loop.load_tuned(SpanReader, source)
    tuning_loop.save(reader, folder)
    return {"segment_ids": reader.segment_ids}


def fine_tune_tagger(
    tuning: FineTuning,
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    seed: int,
    folder: Path,
    report: Report,
) -> tuple[dict[str, Any], list[list[TaggedWord]]]:
    """Train and save a tagger. Return its description, and its tags for the `dev` sentences."""
    torch.manual_seed(seed)
    tags = [*sorted({word.tag for sentence in train for word in sentence.words}), SAME_WORD]
    tagger = tuning_loop.load_for_labels(WordTagger, tuning.encoder, tags)
    inputs, targets = [], []
    for at, sentence in enumerate(train):
        # Users send both text as typed and text that is split into words already.
        sentence = sentence.spaced() if at % 2 else sentence
        text = tagger.read(sentence.text, tagger.max_length)
        of_pieces = np.full(len(text.piece_ends), IGNORED)
        of_pieces[text.words.pieces] = _word_targets(text.words, sentence, tags)
        for window in text.windows:
            row = np.full(len(window.input.ids), IGNORED)
            row[window.text_places] = of_pieces[window.first : window.stop]
            inputs.append(window.input)
            targets.append(torch.from_numpy(row))
    # Every word counts alike, however long the sentences of its batch.
    usual_words = max(1, sum(int((row != IGNORED).sum()) for row in targets) / len(targets))

    def loss_of(indices: Ints, output: Any) -> torch.Tensor:
        wanted = pad_sequence([targets[at] for at in indices], True, IGNORED)
        logits = output.logits.transpose(1, 2)
        return cross_entropy(logits, wanted.to(logits.device), reduction="sum") / usual_words

    tuning_loop.optimise(tagger, inputs, loss_of, tuning, seed, report)
    report("Scoring")
    tagged = [
        list(map(TaggedWord, starts.tolist(), ends.tolist(), [tags[n] for n in labels]))
        for starts, ends, labels, _ in tagger.tag([sentence.text for sentence in dev])
    ]
    tuning_loop.save(tagger, folder)
    return {"labels": tags, "segment_ids": tagger.segment_ids}, tagged


def fine_tune_reader(
    tuning: FineTuning,
    train: Sequence[Question],
    dev: Sequence[Question],
    seed: int,
    folder: Path,
    report: Report,
) -> tuple[dict[str, Any], list[str]]:
    """Train and save a reader. Return its description, and its answers to the `dev` questions."""
    torch.manual_seed(seed)
    reader = tuning_loop.load_as_is(SpanReader, tuning.encoder)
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

    tuning_loop.optimise(reader, inputs, loss_of, tuning, seed, report)
    answers = []
    for done, question in enumerate(dev, 1):
        found = reader.answer(question.text, [question.context], 1)
        answers.append(question.context[found[0].start : found[0].end] if found else "")
        report("Scoring", done, len(dev), "questions")
    tuning_loop.save(reader, folder)
    return {"segment_ids": reader.segment_ids}, answers


def _word_targets(words: Words, sentence: Sentence, tags: list[str]) -> list[int]:
    """Each of the tokenizer's words gets the tag of the data's word that it begins, if any."""
    owners = np.searchsorted([word.start for word in sentence.words], words.starts, "right") - 1
    is_first = np.diff(owners, prepend=-1) > 0
    return [
        tags.index(sentence.words[owner].tag if first else SAME_WORD)
        for owner, first in zip(owners, is_first, strict=True)
    ]
