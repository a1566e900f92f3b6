from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from nearword_app.cli import corpus_options as reading
from nearword_app.cli.options import MAKE, AsCsv
from nearword_app.cli.output import Cell, show
from nearword_app.cli.terminal import printable

if TYPE_CHECKING:
    from nearword_trainer.pipeline.preview import Line

commands = Typer()


@commands.command(rich_help_panel=MAKE)
def tokenize(
    corpus: reading.Corpus,
    tokenizer: reading.TokenizerKind = "words",
    token_pattern: reading.TokenPattern = None,
    keep_case: reading.KeepCase = False,
    encoding: reading.Encoding = "utf-8",
    encoding_errors: reading.EncodingErrors = "strict",
    text_column: reading.TextColumn = None,
    document: reading.Document = None,
    metadata: reading.Metadata = None,
    metadata_table: reading.MetadataTable = None,
    where: reading.Where = None,
    dedupe: reading.Dedupe = False,
    dehyphenate: reading.Dehyphenate = False,
    phrases: reading.Phrases = False,
    min_count: reading.MinCount = 1,
    max_vocab: reading.MaxVocab = None,
    limit: Annotated[int, Option(metavar="N", help="Stop after N tokens; 0 prints all.")] = 1000,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    as_csv: AsCsv = False,
) -> None:
    """Preview the tokens that training would see, with a blank line between documents."""
    flags = dict(locals())
    from nearword.text.tokenizer import Tokenizer
    from nearword_trainer.corpus.options import Reading
    from nearword_trainer.pipeline.preview import Preview, preview

    given = {name: flags[name] for name in Reading.__dataclass_fields__ if flags[name] is not None}
    rule = Tokenizer(tokenizer, keep_case, token_pattern)
    lines = preview(corpus, rule, Reading(**given), limit=limit)
    if not as_json and not as_csv:
        _print_lines(lines)
        return
    result = Preview(list(lines))
    columns = list(result.lines[0].metadata) if result.lines else []
    rows = map(_row, result.lines)
    show(result, ["document", "line", *columns, "tokens"], rows, as_json=as_json, as_csv=as_csv)


def _row(line: "Line") -> list[Cell]:
    return [line.document, line.line, *line.metadata.values(), " ".join(line.tokens)]


def _print_lines(lines: Iterable["Line"]) -> None:
    last = None
    for line in lines:
        gap = " " if last and last.line == line.line else "\n"
        if last is None or last.document != line.document:
            values = ", ".join(f"{name}={value}" for name, value in line.metadata.items())
            gap = ("\n\n" if last else "") + (f"# {printable(values)}\n" if values else "")
        print(gap + printable(" ".join(line.tokens)), end="")
        last = line
    if last:
        print(flush=True)
