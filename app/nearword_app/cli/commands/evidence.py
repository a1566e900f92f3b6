from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option, Typer

import nearword
from nearword.queries import evidence as query
from nearword.queries.passages import Passage
from nearword_app.cli.options import STUDY, AsCsv, AsJson, ModelDirectory
from nearword_app.cli.output import Cell, show
from nearword_app.cli.passages import cited, marked
from nearword_app.cli.terminal import printable

commands = Typer()


@commands.command(rich_help_panel=STUDY)
def evidence(
    directory: ModelDirectory,
    a: Annotated[str, Argument(help="A word.")],
    b: Annotated[str | None, Argument(help="Another. Without it, a concordance of A.")] = None,
    k: Annotated[int, Option("-k", "--k", help="How many passages to show.")] = 10,
    contexts: Annotated[int, Option(help="How many shared contexts to show.")] = 10,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Show the passages that make two words close. Needs a model trained with --keep-text."""
    found = query.evidence(nearword.load(directory), a, b, k=k, contexts=contexts)
    if as_json or as_csv:
        rows = list(_rows(found))
        columns = list(next((passage.metadata for _, _, passage in rows), {}))
        table: list[list[Cell]] = [
            [context, share, marked(passage), passage.document, *passage.metadata.values()]
            for context, share, passage in rows
        ]
        header = ["context", "contribution", "passage", "document", *columns]
        show(found, header, table, as_json=as_json, as_csv=as_csv)
    else:
        for line in _report(found):
            print(printable(line))


def _rows(found: query.Evidence) -> Iterator[tuple[str | None, float | None, Passage]]:
    yield from ((None, None, passage) for passage in found.passages)
    for context in found.contexts:
        for passage in context.passages_a + context.passages_b:
            yield context.word, context.contribution, passage


def _report(found: query.Evidence) -> Iterator[str]:
    counts = f"Occurrences of {found.a}: {found.count_a:,}"
    if found.b is not None:
        counts += f"; of {found.b}: {found.count_b:,}; together: {found.together:,}"
    yield f"{counts}."
    if found.sampled:
        yield f"A word commoner than {query.SAMPLE:,} is judged by a sample of that many."
    yield from map(cited, found.passages)
    for context in found.contexts:
        yield ""
        yield (
            f"Both are seen near {context.word} ({context.contribution:.1%} of what they share): "
            f"{found.a} {context.count_a:,}, {found.b} {context.count_b:,}."
        )
        yield from map(cited, context.passages_a[:1] + context.passages_b[:1])
