"""Adding a reader to a model."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from nearword.files import find_sources
from nearword.files.hub import locate
from nearword.parts.span_finders import DEFAULT_NAME, READER
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Directory, File
from nearword.runtime.progress import Progress
from nearword.runtime.progress_bar import in_notebook
from nearword_trainer.answering.squad import read_squad, score_answers
from nearword_trainer.classifier.dataset import DataSource
from nearword_trainer.fine_tuning.adding import TrainedTransformer, Tuned, add_transformer, hold_out
from nearword_trainer.fine_tuning.process import call_in_child
from nearword_trainer.fine_tuning.settings import Encoder, FineTuning, Schedule
from nearword_trainer.named_parts import DataEncoding, PartName, Replace, Seed, refuse


@operation(options=[Schedule])
def train_reader(
    directory: Directory,
    data: Annotated[File | None, "Questions and answers, as SQuAD's JSON."] = None,
    *,
    encoder: Encoder,
    name: PartName = DEFAULT_NAME,
    encoding: DataEncoding = None,
    seed: Seed = 1,
    overwrite: Replace = False,
    progress: Progress = in_notebook,
    **schedule: Any,
) -> TrainedTransformer:
    """Add a transformer that finds a question's answer in a passage."""
    if data is None:
        refuse("needs `data`", encoding=encoding, **schedule)
    tuning = FineTuning(locate(encoder), Schedule(**schedule))

    def fine_tune(source: DataSource, folder: Path) -> Tuned:
        questions = read_squad(find_sources([source.path]), encoding or "utf-8")
        train, dev = hold_out(questions, lambda question: question.context, "contexts")
        dev = [question for question in dev if question.answers]
        meta, answers = call_in_child(
            "answering.network:fine_tune",
            tuning.encoder,
            tuning.schedule,
            train,
            dev,
            seed,
            folder,
            progress=progress,
        )
        scores = score_answers(dev, answers) if dev else {}
        return Tuned(meta | {"seed": seed}, source.name, len(train), len(dev), scores)

    make = None if data is None else partial(fine_tune, DataSource(os.fspath(data)))
    return add_transformer(directory, READER, name, tuning, make, overwrite, progress)
