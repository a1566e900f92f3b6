"""Commands that a transformer answers: contextual similarity, masked words and senses."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

import nearword
from nearword.files.hub import DEFAULT_TRANSFORMER
from nearword.questions.contextual.senses import Senses
from nearword.transformer import Transformer
from nearword_app.cli.inputs import optional_list
from nearword_app.cli.options import AsCsv, AsJson, Encoding, ModelDirectory, list_option
from nearword_app.cli.output import Cell, bracket_matches, format_citation, old_show, print_lines

TransformerName = Annotated[
    str,
    Option(
        "--transformer",
        metavar="NAME",
        envvar="NEARWORD_TRANSFORMER",
        help="A Hugging Face name or folder.",
    ),
]
CONTEXT_CHARACTERS = 30
TRUNCATED = "The text is longer than the model reads, so it saw the part around each {}."


def contextual_similarity(
    word: Annotated[str, Argument(help="A word or phrase.")],
    sentences: Annotated[
        list[str], Argument(metavar="SENTENCE...", help="Sentences that contain the word.")
    ],
    layer: Annotated[
        int | None, Option(metavar="N", help="The layer to read. Default: the last.")
    ] = None,
    name: TransformerName = DEFAULT_TRANSFORMER,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Compare one word's uses in several sentences, by a transformer such as BERT."""
    with Transformer(name) as transformer:
        found = transformer.similarity(word, sentences, layer=layer)
    rows: list[list[Cell]] = [
        [
            at,
            f"{use.before[-CONTEXT_CHARACTERS:]}[{use.text}]{use.after[:CONTEXT_CHARACTERS]}",
            *scores,
        ]
        for at, (use, scores) in enumerate(zip(found.uses, found.scores, strict=True), 1)
    ]
    header = ["use", "context", *(str(row[0]) for row in rows)]
    remarks = [TRUNCATED.format("use")] if any(use.cut for use in found.uses) else []
    old_show(found, header, rows, as_json=as_json, as_csv=as_csv, remarks=remarks)


def fill_mask(
    text: Annotated[str, Argument(help="A text with `[MASK]` in place of each word to guess.")],
    k: Annotated[
        int | None, Option("-k", "--k", help="How many words to list. Default 5, or every target.")
    ] = None,
    targets: Annotated[str | None, list_option("Score only these words.")] = None,
    encoding: Encoding = "utf-8",
    name: TransformerName = DEFAULT_TRANSFORMER,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the words that a transformer such as BERT expects in a gap."""
    with Transformer(name) as transformer:
        found = transformer.fill_mask(text, k=k, targets=optional_list(targets, encoding))
    rows: list[list[Cell]] = [
        [at, candidate.word, candidate.score]
        for at, mask in enumerate(found.masks, 1)
        for candidate in mask.candidates
    ]
    remarks = [TRUNCATED.format("mask")] if found.cut else []
    old_show(
        found, ["mask", "word", "score"], rows, as_json=as_json, as_csv=as_csv, remarks=remarks
    )


def senses(
    directory: ModelDirectory,
    word: Annotated[str, Argument(help="A word of the model's corpus.")],
    senses: Annotated[
        int | None,
        Option(metavar="N", help="How many senses. Default: the number that separates best."),
    ] = None,
    uses: Annotated[int, Option(metavar="N", help="How many occurrences to read.")] = 200,
    examples: Annotated[
        int, Option(metavar="N", help="How many passages to show for each sense.")
    ] = 3,
    name: TransformerName = DEFAULT_TRANSFORMER,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Cluster a word's uses with a transformer. Needs a model trained with --keep-text."""
    model = nearword.load(directory)
    with Transformer(name) as transformer:
        found = transformer.senses(model, word, senses=senses, uses=uses, examples=examples)
    if as_json or as_csv:
        header = ["sense", "size", "share", "low", "high", "words", "passage", "document"]
        old_show(found, header, _sense_rows(found), as_json=as_json, as_csv=as_csv)
    else:
        print_lines(_sense_report(found))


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
