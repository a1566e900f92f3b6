import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import nearword
from nearword import formats
from nearword.formats.exporting import FORMATS
from nearword_app.cli import synonym_options as synonyms
from nearword_app.cli.options import MAKE, Encoding, IndexKind, ModelDirectory, Out, Overwrite
from nearword_app.cli.terminal import shown_progress
from nearword_app.cli.word_arguments import list_option, optional_list

commands = Typer()
log = logging.getLogger("nearword")


@commands.command("import", rich_help_panel=MAKE)
def import_vectors(
    file: Annotated[
        str, Argument(help="word2vec, GloVe, fastText .vec or .npy; compressed or in a zip.")
    ],
    out: Out,
    member: Annotated[str | None, Option(metavar="NAME", help="The file inside a zip.")] = None,
    words: Annotated[
        str | None, Option(metavar="FILE", help="For .npy: the word of each row, one a line.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Read only the first N words.")] = None,
    encoding: Encoding = "utf-8",
    index: IndexKind = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Make a model of another tool's vectors."""
    # Each flag is the library's option of the same name.
    options: dict[str, Any] = dict(locals())
    with shown_progress() as progress:
        model = formats.import_vectors(**options, progress=progress)
    log.info(f"Wrote {out}: {len(model):,} words of {model.space.dim} dimensions.")


@commands.command(rich_help_panel=MAKE)
def export(
    directory: ModelDirectory,
    format: Annotated[str, Option(metavar="NAME", help=", ".join(FORMATS))],
    out: Annotated[Path, Option(metavar="PATH", help="A file; for projector, a folder.")],
    max_rank: synonyms.MaxRank = None,
    min_count: synonyms.MinCount = None,
    words: Annotated[str | None, list_option("For solr: write rules for these only.")] = None,
    k: synonyms.Most = None,
    threshold: synonyms.Threshold = None,
    mutual: synonyms.Mutual = False,
    allow: synonyms.Allow = None,
    deny: synonyms.Deny = None,
    encoding: Encoding = "utf-8",
    overwrite: Overwrite = False,
) -> None:
    """Write a model's vectors, or its synonyms, for another tool."""
    model = nearword.load(directory)
    heads = optional_list(words, encoding)
    options = synonyms.chosen(heads, k, threshold, mutual, allow, deny, encoding)
    options |= {"max_rank": max_rank, "min_count": min_count}
    with shown_progress() as progress:
        files = formats.export(
            model, out, format=format, overwrite=overwrite, progress=progress, **options
        )
    log.info("Wrote %s.", " and ".join(map(str, files)))
