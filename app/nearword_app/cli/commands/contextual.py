"""Commands that a transformer answers: contextual similarity, masked words and senses."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

from nearword.files.hub import DEFAULT_TRANSFORMER
from nearword.questions.contextual.senses import Senses
from nearword.runtime.tabular import columns_of
from nearword.transformer import Transformer
from nearword_app.cli.command import Call, command
from nearword_app.cli.output import Cell, bracket_matches, format_citation, print_lines

TransformerName = Annotated[
    str,
    Option(metavar="NAME", envvar="NEARWORD_TRANSFORMER", help="A Hugging Face name or folder."),
]
CONTEXT_CHARACTERS = 30
SENSE_COLUMNS = ("sense", "size", "share", "low", "high", "words", "passage", "document")
TRUNCATED = "The text is longer than the model reads, so it saw the part around each {}."


@command(Transformer.similarity)
def contextual_similarity(call: Call, transformer: TransformerName = DEFAULT_TRANSFORMER) -> None:
    found = _ask(call, transformer)
    contexts = [
        f"{use.before[-CONTEXT_CHARACTERS:]}[{use.text}]{use.after[:CONTEXT_CHARACTERS]}"
        for use in found.uses
    ]
    cosines = {str(number): scores for number, scores in enumerate(found.scores, 1)}
    remarks = [TRUNCATED.format("use")] if any(use.cut for use in found.uses) else []
    call.show(
        found, remarks, {"use": [*range(1, len(contexts) + 1)], "context": contexts} | cosines
    )


@command(Transformer.fill_mask)
def fill_mask(call: Call, transformer: TransformerName = DEFAULT_TRANSFORMER) -> None:
    found = _ask(call, transformer)
    table = columns_of(found)
    del table["token"], table["sequence"]
    remarks = [TRUNCATED.format("mask")] if found.cut else []
    call.show(found, remarks, table | {"mask": [at + 1 for at in table["mask"]]})


@command(Transformer.senses)
def senses(call: Call, transformer: TransformerName = DEFAULT_TRANSFORMER) -> None:
    found = _ask(call, transformer)
    if call.format == "text":
        print_lines(_sense_report(found))
    else:
        columns = map(list, zip(*_sense_rows(found), strict=True))
        call.show(found, table=dict(zip(SENSE_COLUMNS, columns, strict=True)))


def _ask(call: Call, name: str) -> Any:
    with Transformer(name) as transformer:
        return call.run(call.operation, transformer)


def _sense_rows(found: Senses) -> Iterator[list[Cell]]:
    for at, sense in enumerate(found.senses, 1):
        figures: list[Cell] = [at, sense.size, sense.share, sense.interval.low, sense.interval.high]
        quoted: list[list[Cell]] = [[bracket_matches(p), p.document] for p in sense.examples]
        for example in quoted or [[None, None]]:
            yield [*figures, " ".join(sense.words), *example]


def _sense_report(found: Senses) -> Iterator[str]:
    outcome = (
        "One sense"
        if found.separation is None
        else f"{len(found.senses)} senses, with a separation of {found.separation:.2f}"
    )
    yield f"Read {found.sampled:,} of {found.occurrences:,} uses of {found.word}. {outcome}."
    for at, sense in enumerate(found.senses, 1):
        near = f", near {', '.join(sense.words)}" if sense.words else ""
        yield ""
        low, high = sense.interval.low, sense.interval.high
        yield f"{at}. {sense.share:.0%} ({low:.0%} to {high:.0%}){near}"
        yield from map(format_citation, sense.examples)
