from operator import attrgetter
from typing import Annotated, Any

from typer import Option, Typer

import nearword
from nearword_app.cli.options import ASK, AsCsv, AsJson, Count, Encoding, ModelDirectory
from nearword_app.cli.output import show
from nearword_app.cli.word_arguments import (
    Words,
    WordsFile,
    given_words,
    list_option,
    optional_list,
)

commands = Typer()


@commands.command(rich_help_panel=ASK)
def neighbors(
    directory: ModelDirectory,
    words: Words = None,
    words_file: WordsFile = None,
    k: Count = 10,
    exact: Annotated[bool, Option("--exact", help="Compare with every word.")] = False,
    max_rank: Annotated[int | None, Option(help="List only the N commonest words.")] = None,
    min_count: Annotated[int | None, Option(help="List only words seen this often.")] = None,
    among: Annotated[str | None, list_option("List only these words.")] = None,
    stability: Annotated[
        bool, Option("--stability", help="Add the share of replicates that agree on each word.")
    ] = False,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the words closest to a word, or to each of several."""
    model = nearword.load(directory)
    asked = given_words(words, words_file, encoding)
    filters: dict[str, Any] = {"exact": exact, "max_rank": max_rank, "min_count": min_count}
    filters["among"] = optional_list(among, encoding)
    header = ["word", "score", "count", *(["stability", "n"] if stability else [])]
    cells = attrgetter(*header)
    if len(asked) == 1 and words_file is None:
        one = model.neighbors(asked[0], k, stability=stability, **filters)
        show(one, header, map(cells, one.neighbors), as_json=as_json, as_csv=as_csv)
    else:
        many = model.neighbors_of_each(asked, k, stability=stability, **filters)
        table = [(one.word, *cells(found)) for one in many.results for found in one.neighbors]
        show(many, ["query", *header], table, as_json=as_json, as_csv=as_csv)
