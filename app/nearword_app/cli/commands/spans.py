"""Commands for taggers and readers: `train-tagger`, `tag`, `train-reader` and `answer`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import nearword
from nearword.files import find_source
from nearword.files.tables import read_text
from nearword.parts.span_finders import DEFAULT_NAME
from nearword.questions.passages import Match, Passage
from nearword.questions.texts.answer import Answer
from nearword_app.cli.inputs import gather_texts
from nearword_app.cli.options import (
    AsCsv,
    AsJson,
    Encoding,
    ModelDirectory,
    TextColumn,
    Texts,
    TextsFile,
)
from nearword_app.cli.output import format_citation, old_show
from nearword_app.cli.terminal import shown_progress

if TYPE_CHECKING:
    from nearword_trainer.classifier.span_training import TrainedTransformer

Encoder = Annotated[
    str,
    Option(
        metavar="NAME",
        help="A transformer to fine-tune, by Hugging Face name or folder. Without --data, it is "
        "attached as it is.",
    ),
]
Name = Annotated[str, Option("--name", help="What to call it, if the model is to hold several.")]
DataEncoding = Annotated[
    str | None, Option(metavar="NAME", help="The text encoding. Default: utf-8.")
]
Epochs = Annotated[int | None, Option(metavar="N", help="Passes over the data. Default 3.")]
LearningRate = Annotated[
    float | None,
    Option(metavar="RATE", help="The learning rate. Default: 1e-4 to tag, 5e-5 to read."),
]
Seed = Annotated[int, Option(metavar="N", help="Seeds the training.")]
Replace = Annotated[bool, Option("--overwrite", help="Replace one of the same name.")]


def train_tagger(
    directory: ModelDirectory,
    encoder: Encoder,
    data: Annotated[
        str | None, Option(metavar="FILE", help="Tagged sentences, as CoNLL or CoNLL-U.")
    ] = None,
    name: Name = DEFAULT_NAME,
    label_column: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The tags, by number or name. Default: upos, or the last."),
    ] = None,
    encoding: DataEncoding = None,
    epochs: Epochs = None,
    learning_rate: LearningRate = None,
    seed: Seed = 1,
    overwrite: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Add a transformer that tags each word: names, parts of speech, or your own tags."""
    import nearword_trainer

    with shown_progress() as progress:
        trained = nearword_trainer.train_tagger(
            directory,
            data,
            encoder=encoder,
            name=name,
            label_column=label_column,
            encoding=encoding,
            epochs=epochs,
            learning_rate=learning_rate,
            seed=seed,
            overwrite=overwrite,
            progress=progress,
        )
    _show_trained(trained, as_json)


def train_reader(
    directory: ModelDirectory,
    encoder: Encoder,
    data: Annotated[
        str | None, Option(metavar="FILE", help="Questions and answers, as SQuAD's JSON.")
    ] = None,
    name: Name = DEFAULT_NAME,
    encoding: DataEncoding = None,
    epochs: Epochs = None,
    learning_rate: LearningRate = None,
    seed: Seed = 1,
    overwrite: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Add a transformer that finds a question's answer in a passage."""
    import nearword_trainer

    with shown_progress() as progress:
        trained = nearword_trainer.train_reader(
            directory,
            data,
            encoder=encoder,
            name=name,
            encoding=encoding,
            epochs=epochs,
            learning_rate=learning_rate,
            seed=seed,
            overwrite=overwrite,
            progress=progress,
        )
    _show_trained(trained, as_json)


def tag(
    directory: ModelDirectory,
    texts: Texts = None,
    texts_file: TextsFile = None,
    text_column: TextColumn = None,
    encoding: Encoding = "utf-8",
    tagger: Annotated[
        str | None, Option(metavar="NAME", help="The tagger to use, if the model has several.")
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Tag the words of texts, such as with names or parts of speech."""
    model = nearword.load(directory)
    result = model.tag(gather_texts(texts, texts_file, text_column, encoding), tagger=tagger)
    rows = (
        (number, span.text, span.label, span.start, span.end, span.score)
        for number, tagged in enumerate(result.results, 1)
        for span in tagged.spans
    )
    header = ["input", "text", "label", "start", "end", "score"]
    old_show(result, header, rows, as_json=as_json, as_csv=as_csv)


def answer(
    directory: ModelDirectory,
    question: Annotated[str, Argument(metavar="QUESTION", help="The question, in quotes.")],
    context: Annotated[
        str | None,
        Option(metavar="TEXT", help="The passage to read. Default: search the kept text."),
    ] = None,
    context_file: Annotated[
        str | None, Option(metavar="FILE", help="A file that holds the passage; - for stdin.")
    ] = None,
    encoding: Encoding = "utf-8",
    k: Annotated[int, Option("-k", "--k", help="How many answers to list.")] = 3,
    reader: Annotated[
        str | None, Option(metavar="NAME", help="The reader to use, if the model has several.")
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Find a question's answer in a passage, or in the model's kept text."""
    if context_file is not None:
        if context is not None:
            raise nearword.InvalidRequest("Give --context or --context-file, not both.")
        context = read_text(find_source(context_file), encoding)
    result = nearword.load(directory).answer(question, context, k=k, reader=reader)
    rows = [(a.text, a.score, a.start, a.end, a.document) for a in result.answers]
    header = ["answer", "score", "start", "end", "document"]
    old_show(result, header, rows, as_json=as_json, as_csv=as_csv, remarks=_sources(result.answers))


def _sources(answers: list[Answer]) -> Iterator[str]:
    """The passage of the best answer, if it was found in the kept text."""
    if not answers:
        yield "No passage has any of the question's words."
    elif (best := answers[0]).passage is not None and best.document is not None:
        match = Match(best.text, best.start, best.end)
        yield format_citation(Passage(best.passage, [match], best.document, best.metadata or {}))


def _show_trained(trained: "TrainedTransformer", as_json: bool) -> None:
    row = [trained.name, trained.examples or None, trained.held_out or None]
    header = ["name", "trained on", "held out", *(n.replace("_", " ") for n in trained.scores)]
    tags = [f"Tags: {' '.join(trained.labels)}"] if trained.labels else []
    rows = [[*row, *trained.scores.values()]]
    old_show(trained, header, rows, as_json=as_json, as_csv=False, remarks=tags)
