"""Distillation: a transformer labels unlabelled text, for the light classifier to learn from."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from heapq import nsmallest
from zlib import crc32

import numpy as np

from nearword.files import find_sources, is_table
from nearword.files.hub import locate, public_name
from nearword.parts.classifiers import TextClassifier
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidFile, InvalidRequest, abridged
from nearword.runtime.progress import Progress, Step
from nearword.store.snapshot import Snapshot
from nearword.text.tokenizer import Tokenizer
from nearword.text_models.classifiers.classifier import classifiers_in
from nearword.text_models.classifiers.encoding import TermTokenizer
from nearword.text_models.classifiers.general import GENERAL, GeneralClassifier
from nearword.text_models.classifiers.labels import log_odds, polarity
from nearword.text_models.classifiers.recurrent import sigmoid
from nearword.text_models.classifiers.transformer import TRANSFORMER, TransformerClassifier
from nearword_trainer.classifier.dataset import (
    DataSource,
    Example,
    LabelledDataset,
    Teaching,
    UngradedText,
)
from nearword_trainer.classifier.sentences import held_out_test, split_sentences
from nearword_trainer.classifier.table import dataset_from_rows
from nearword_trainer.classifier.transformer import NETWORK
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.corpus.reader import CorpusReader
from nearword_trainer.fine_tuning.process import call_in_child, in_batches

STAGE = "Labelling with the teacher"
# These bound the teacher's time. A longer sentence is cut.
MAX_SENTENCES, MAX_SENTENCE_CHARACTERS = 50_000, 400
# A fine-tuned transformer is surer than it should be, and its doubts are worth learning.
TEMPERATURE = 2.0

log = logging.getLogger("nearword")


def teach(
    teaching: Teaching,
    dataset: LabelledDataset | None,
    model: Snapshot,
    tokenizer: TermTokenizer,
    progress: Progress,
) -> tuple[LabelledDataset, int]:
    """Add the teacher's labels to a dataset, or make one of them. Also return their number."""
    sentences = _sentences(teaching.corpus, tokenizer, dataset)
    labels, logits = _label(
        teaching.teacher, model, sentences, dataset.labels if dataset else None, progress
    )
    source = f"{teaching.corpus.name}, model-labelled by {public_name(teaching.teacher)}"
    if dataset is None:
        rows = zip(sentences, (labels[at] for at in logits.argmax(axis=1)), strict=True)
        return dataset_from_rows(rows, tokenizer, source), len(sentences)
    terms = [tuple(tokenizer.read(sentence)) for sentence in sentences]
    dataset = replace(dataset, trained_on=f"{dataset.trained_on}; {source}")
    if (places := match_labels(labels, dataset.labels)) is not None:
        taught = map(Example, terms, [places[at] for at in logits.argmax(axis=1)])
        return replace(dataset, train=[*dataset.train, *taught]), len(terms)
    sides = polarity(labels)
    assert sides is not None
    ungraded = map(UngradedText, terms, sigmoid(log_odds(logits, sides) / TEMPERATURE).tolist())
    return replace(dataset, ungraded=[*dataset.ungraded, *ungraded]), len(terms)


def _sentences(
    corpus: DataSource, tokenizer: TermTokenizer, dataset: LabelledDataset | None
) -> list[str]:
    """A sample of the corpus's distinct sentences, less any that a held-out text holds."""
    # One `text_column` serves the labelled table too, and the corpus may be plain text.
    has_table = corpus.text_column and any(map(is_table, find_sources([corpus.path])))
    column = corpus.text_column if has_table else None
    reading = CorpusOptions(encoding=corpus.encoding or "utf-8", text_column=column)
    pieces = CorpusReader([corpus.path], Tokenizer(), reading).passages()
    # By hash, which samples evenly in bounded memory.
    sample: set[str] = set()
    for sentence in split_sentences(piece.text for piece in pieces):
        sample.add(sentence[:MAX_SENTENCE_CHARACTERS])
        if len(sample) > 4 * MAX_SENTENCES:
            sample = set(nsmallest(MAX_SENTENCES + 1, sample, key=_hash))
    if len(sample) > MAX_SENTENCES:
        log.info(f"The teacher will label a sample of {MAX_SENTENCES:,} sentences.")
    is_held, chosen = held_out_test(dataset), nsmallest(MAX_SENTENCES, sample, key=_hash)
    if kept := [sentence for sentence in chosen if not is_held(tokenizer.read(sentence))]:
        return kept
    raise InvalidFile(
        f"{corpus.name} has no sentence but those held out for scoring. "
        "Give `unlabelled` other text.",
        "unlabelled",
    )


def _label(
    name: str, model: Snapshot, texts: Sequence[str], wanted: list[str] | None, progress: Progress
) -> tuple[list[str], Floats]:
    """The teacher's labels, and its logits for each text."""
    own = classifiers_in(model.manifest).get(name, {})
    if own.get("architecture") not in (GENERAL, TRANSFORMER):
        return call_in_child(f"{NETWORK}:teach", locate(name), texts, wanted, progress=progress)
    if own["pairs"]:
        raise InvalidRequest(f"The teacher {name!r} labels pairs. Choose another.", "teacher")
    match_labels(own["labels"], wanted or own["labels"])
    with ExitStack() as stack:
        teacher: TextClassifier
        if own["architecture"] == GENERAL:
            teacher = GeneralClassifier(model, name)
        else:
            teacher = TransformerClassifier(model, name)
            stack.callback(teacher.remote.close)
        items = [(text,) for text in texts]
        batches = in_batches(items, STAGE, lambda *step: progress(Step(*step)))
        return own["labels"], np.concatenate([teacher.predict_items(b).log_probs for b in batches])


def match_labels(teachers: Sequence[str], students: Sequence[str]) -> list[int] | None:
    """The student's number for each of a teacher's labels, or None to pass on only the side."""
    numbers = {label.casefold(): at for at, label in enumerate(students)}
    same_grades = len(teachers) > 2 and {label.casefold() for label in teachers} == numbers.keys()
    if polarity(students) is not None and polarity(teachers) is not None and not same_grades:
        return None
    if all(label.casefold() in numbers for label in teachers):
        return [numbers[label.casefold()] for label in teachers]
    raise InvalidRequest(
        f"The teacher's labels ({abridged(teachers)}) are not those of `data` "
        f"({abridged(students)}). Fine-tune one on `data` with `encoder`, "
        "and give its name as `teacher`.",
        "teacher",
    )


def _hash(sentence: str) -> tuple[int, str]:
    return crc32(sentence.encode(errors="replace")), sentence
