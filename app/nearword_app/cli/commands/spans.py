"""Commands for taggers and readers: `train-tagger`, `tag`, `train-reader` and `answer`."""

from collections.abc import Iterator
from typing import Annotated

from typer import Option

from nearword import InvalidRequest, Model
from nearword.files import find_source
from nearword.files.tables import read_text
from nearword.questions.passages import Match, Passage
from nearword.questions.texts.answer import Answer
from nearword.runtime.tabular import columns_of
from nearword_app.cli.command import Call, command
from nearword_app.cli.output import format_citation
from nearword_trainer.answering import training as answering
from nearword_trainer.tagging import training as tagging


@command(tagging.train_tagger, positional=["directory"], formats=["json"])
def train_tagger(call: Call) -> None:
    trained = call.run()
    call.show(trained, [f"Tags: {' '.join(trained.labels)}"])


@command(answering.train_reader, positional=["directory"], formats=["json"])
def train_reader(call: Call) -> None:
    call.show(call.run())


@command(Model.tag)
def tag(call: Call) -> None:
    result = call.run()
    table = columns_of(result)
    call.show(result, table=table | {"input": [at + 1 for at in table["input"]]})


@command(Model.answer)
def answer(
    call: Call,
    context_file: Annotated[
        str | None, Option(metavar="FILE", help="A file that holds the passage; - for stdin.")
    ] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="That file's encoding.")] = "utf-8",
) -> None:
    if context_file is not None:
        if "context" in call.arguments:
            raise InvalidRequest("Give --context or --context-file, not both.")
        call.arguments["context"] = read_text(find_source(context_file), encoding)
    result = call.run()
    found = columns_of(result)
    # The passages are too long for a table.
    figures = {name: found[name] for name in ("score", "start", "end", "document")}
    remarks = [*_sources(result.answers), *[result.verdict] * bool(result.answers)]
    call.show(result, remarks, {"answer": found["text"]} | figures)


def _sources(answers: list[Answer]) -> Iterator[str]:
    """The passage of the best answer, if it was found in the kept text."""
    if not answers:
        yield "No passage has any of the question's words."
    elif (best := answers[0]).passage is not None and best.document is not None:
        match = Match(best.text, best.start, best.end)
        yield format_citation(Passage(best.passage, [match], best.document, best.metadata or {}))
