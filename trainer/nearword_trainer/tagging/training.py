"""Adding a tagger to a model."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from nearword.files import find_sources
from nearword.files.hub import locate
from nearword.parts.span_finders import DEFAULT_NAME, TAGGER
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Column, Directory, File
from nearword.runtime.progress import Progress
from nearword.runtime.progress_bar import in_notebook
from nearword.text_models.classifiers.tags import join_spans
from nearword_trainer.classifier.dataset import DataSource
from nearword_trainer.fine_tuning.adding import TrainedTransformer, Tuned, add_transformer, hold_out
from nearword_trainer.fine_tuning.process import call_in_child
from nearword_trainer.fine_tuning.settings import Encoder, FineTuning, LearningRate, Schedule
from nearword_trainer.named_parts import DataEncoding, PartName, Replace, Seed, refuse
from nearword_trainer.tagging.conll import read_conll, score_spans


@dataclass(frozen=True)
class TaggerSchedule(Schedule):
    """Every word has a label, so a batch's gradient is steady enough for twice the usual rate."""

    learning_rate: LearningRate = 1e-4


@operation(options=[TaggerSchedule])
def train_tagger(
    directory: Directory,
    data: Annotated[File | None, "Tagged sentences, as CoNLL or CoNLL-U."] = None,
    *,
    encoder: Encoder,
    name: PartName = DEFAULT_NAME,
    label_column: Annotated[
        Column | None, "The column of tags, by number or name. Default: upos, or the last."
    ] = None,
    encoding: DataEncoding = None,
    seed: Seed = 1,
    overwrite: Replace = False,
    progress: Progress = in_notebook,
    **schedule: Any,
) -> TrainedTransformer:
    """Add a transformer that tags each word: names, parts of speech, or your own tags."""
    if data is None:
        refuse("needs `data`", label_column=label_column, encoding=encoding, **schedule)
    tuning = FineTuning(locate(encoder), TaggerSchedule(**schedule))

    def fine_tune(source: DataSource, folder: Path) -> Tuned:
        sentences = read_conll(find_sources([source.path]), encoding or "utf-8", label_column)
        train, dev = hold_out(sentences, lambda sentence: sentence.text, "sentences")
        meta, tagged = call_in_child(
            "tagging.network:fine_tune",
            tuning.encoder,
            tuning.schedule,
            train,
            dev,
            seed,
            folder,
            progress=progress,
        )
        spans = [
            join_spans(s.text, words, meta["labels"]) for s, words in zip(dev, tagged, strict=True)
        ]
        scores = score_spans(dev, spans)
        return Tuned(meta | {"seed": seed}, source.name, len(train), len(dev), scores)

    make = None if data is None else partial(fine_tune, DataSource(os.fspath(data)))
    return add_transformer(directory, TAGGER, name, tuning, make, overwrite, progress)
