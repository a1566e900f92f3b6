"""Adding taggers and readers to a model."""

import logging
import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from nearword.files import find_sources
from nearword.files.hub import locate, public_name
from nearword.parts.span_finders import DEFAULT_NAME, READER, TAGGER
from nearword.runtime.environment import require
from nearword.runtime.errors import InvalidFile
from nearword.runtime.operation import operation
from nearword.runtime.progress import Progress, Step
from nearword.runtime.progress_bar import in_notebook
from nearword.store.writer import amended_model
from nearword.text_models.classifiers.tags import SAME_WORD, join_spans
from nearword_trainer.classifier.conll import read_conll, score_spans
from nearword_trainer.classifier.dataset import DataSource
from nearword_trainer.classifier.options import check_name, check_seed, check_vacant, given, refuse
from nearword_trainer.classifier.squad import read_squad, score_answers
from nearword_trainer.classifier.tuning import FineTuning, call_in_child, stored_files
from nearword_trainer.runtime.run import Stopwatch

TUNING = "tuning_spans"
DEV_SHARE, MAX_DEV_SIZE = 0.1, 500
# Every word has a label, so a batch's gradient is steady enough for twice the usual rate.
TAGGER_LEARNING_RATE = 1e-4

T = TypeVar("T")


@dataclass(frozen=True)
class TrainedTransformer:
    """The report of `train_tagger` or `train_reader`.

    `scores` are on the `held_out` examples. An attached model has none, and a reader no `labels`.
    """

    name: str
    trained_on: str
    labels: list[str]
    examples: int
    held_out: int
    scores: dict[str, float]
    seconds: float
    core_seconds: float


class _Tuned(NamedTuple):
    meta: dict[str, Any]
    examples: int = 0
    held_out: int = 0
    scores: dict[str, float] = {}  # noqa: RUF012


@operation
def train_tagger(
    directory: str | os.PathLike[str],
    data: str | os.PathLike[str] | None = None,
    *,
    encoder: str | os.PathLike[str],
    name: str = DEFAULT_NAME,
    label_column: str | None = None,
    encoding: str | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    seed: int = 1,
    overwrite: bool = False,
    progress: Progress = in_notebook,
) -> TrainedTransformer:
    """Fine-tune `encoder` to tag words as a CoNLL or CoNLL-U file does, and add it to a model.

    With no `data`, a transformer that is a tagger already is attached.
    """
    reading = given(label_column=label_column, encoding=encoding)
    source, tuning = _settings(
        data, encoder, reading, given(epochs=epochs, learning_rate=learning_rate)
    )
    if learning_rate is None:
        tuning = replace(tuning, learning_rate=TAGGER_LEARNING_RATE)

    def fine_tune(source: DataSource, folder: Path) -> _Tuned:
        sentences = read_conll(find_sources([source.path]), encoding or "utf-8", label_column)
        train, dev = _hold_out(sentences, lambda sentence: sentence.text, "sentences")
        arguments = (tuning, train, dev, seed, folder)
        meta, tagged = call_in_child(
            f"{TUNING}:fine_tune_tagger", tuning.encoder, arguments, progress
        )
        spans = [
            join_spans(s.text, words, meta["labels"]) for s, words in zip(dev, tagged, strict=True)
        ]
        return _Tuned(meta, len(train), len(dev), score_spans(dev, spans))

    return _add(TAGGER, directory, name, source, tuning, fine_tune, seed, overwrite, progress)


@operation
def train_reader(
    directory: str | os.PathLike[str],
    data: str | os.PathLike[str] | None = None,
    *,
    encoder: str | os.PathLike[str],
    name: str = DEFAULT_NAME,
    encoding: str | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    seed: int = 1,
    overwrite: bool = False,
    progress: Progress = in_notebook,
) -> TrainedTransformer:
    """Fine-tune `encoder` to find answers as a SQuAD file does, and add it to a model.

    With no `data`, a transformer that is a reader already is attached.
    """
    schedule = given(epochs=epochs, learning_rate=learning_rate)
    source, tuning = _settings(data, encoder, given(encoding=encoding), schedule)

    def fine_tune(source: DataSource, folder: Path) -> _Tuned:
        questions = read_squad(find_sources([source.path]), encoding or "utf-8")
        train, dev = _hold_out(questions, lambda question: question.context, "contexts")
        dev = [question for question in dev if question.answers]
        arguments = (tuning, train, dev, seed, folder)
        meta, answers = call_in_child(
            f"{TUNING}:fine_tune_reader", tuning.encoder, arguments, progress
        )
        return _Tuned(meta, len(train), len(dev), score_answers(dev, answers) if dev else {})

    return _add(READER, directory, name, source, tuning, fine_tune, seed, overwrite, progress)


def _settings(
    data: str | os.PathLike[str] | None,
    encoder: str | os.PathLike[str],
    reading: dict[str, Any],
    schedule: dict[str, Any],
) -> tuple[DataSource | None, FineTuning]:
    if data is None:
        refuse(reading | schedule, "needs --data")
    source = None if data is None else DataSource(os.fspath(data), **reading)
    return source, FineTuning(locate(encoder), **schedule)


def _add(
    kind: str,
    directory: str | os.PathLike[str],
    name: str,
    source: DataSource | None,
    tuning: FineTuning,
    fine_tune: Callable[[DataSource, Path], _Tuned],
    seed: int,
    overwrite: bool,
    progress: Progress,
) -> TrainedTransformer:
    """Fine-tune or attach a transformer, and commit it as the part `kind.name`."""
    check_name(name)
    check_seed(seed)
    for module in ("torch", "transformers"):
        require(module, f"A {kind}")
    stopwatch = Stopwatch()
    with amended_model(Path(directory), f"train-{kind}") as draft:
        check_vacant(draft, kind, name, overwrite)
        folder, meta = draft.scratch.absolute() / "transformer", tuning.meta(tuned=bool(source))
        if source:
            progress(Step("Reading the data"))
            tuned, trained_on = fine_tune(source, folder), source.name
            meta |= {"seed": seed}
        else:
            attach, arguments = f"{TUNING}:attach_{kind}", (tuning.encoder, folder)
            tuned = _Tuned(call_in_child(attach, tuning.encoder, arguments, progress))
            trained_on = f"the data of {public_name(tuning.encoder)}"
        labels = [label for label in tuned.meta.get("labels", []) if label != SAME_WORD]
        _, examples, held_out, scores = tuned
        trained = TrainedTransformer(
            name, trained_on, labels, examples, held_out, scores, **stopwatch.read()
        )
        draft.put(f"{kind}.{name}", stored_files(folder), asdict(trained) | meta | tuned.meta)
    logging.getLogger("nearword").info(
        f"Added the {kind} {name!r} in {trained.seconds:.1f} s "
        f"({trained.core_seconds:.1f} core-seconds)."
    )
    return trained


def _hold_out(
    examples: Sequence[T], group_of: Callable[[T], Hashable], groups: str
) -> tuple[list[T], list[T]]:
    """Split examples into train and dev, with each group on one side."""
    distinct = list(dict.fromkeys(map(group_of, examples)))
    if len(distinct) < 2:
        raise InvalidFile(
            f"The data has too few different {groups} to keep any back for scoring. Give more.",
            "data",
        )
    count = max(1, round(len(distinct) * min(DEV_SHARE, MAX_DEV_SIZE / len(examples))))
    held = {distinct[at] for at in np.random.default_rng(0).permutation(len(distinct))[:count]}
    return (
        [example for example in examples if group_of(example) not in held],
        [example for example in examples if group_of(example) in held],
    )
