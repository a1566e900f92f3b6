import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import nearword
from nearword import InvalidRequest
from nearword.lifecycle.exporting import FORMATS
from nearword_app.cli import synonym_options as synonyms
from nearword_app.cli.options import MAKE, Encoding, IndexKind, ModelDirectory, Out, Overwrite
from nearword_app.cli.terminal import shown_progress
from nearword_app.cli.word_arguments import list_option, optional_list

commands = Typer()
log = logging.getLogger("nearword")


@commands.command("import", rich_help_panel=MAKE)
def import_vectors(
    out: Out,
    file: Annotated[
        str | None,
        Argument(help="word2vec, GloVe, fastText .vec or .bin, or .npy; compressed or in a zip."),
    ] = None,
    member: Annotated[str | None, Option(metavar="NAME", help="The file inside a zip.")] = None,
    words: Annotated[
        str | None, Option(metavar="FILE", help="For .npy: the word of each row, one a line.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Read only the first N words.")] = None,
    encoding: Encoding = "utf-8",
    from_transformer: Annotated[
        str | None,
        Option(metavar="NAME", help="In place of FILE: distil a transformer, by name or folder."),
    ] = None,
    vocabulary: Annotated[
        Path | None,
        Option(metavar="DIR", help="For --from-transformer: the model whose words to use."),
    ] = None,
    layer: Annotated[
        int | None, Option(metavar="N", help="For --from-transformer: the layer to read.")
    ] = None,
    index: IndexKind = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Make a model of another tool's vectors."""
    shared: dict[str, Any] = {"limit": limit, "index": index, "overwrite": overwrite}
    reading: dict[str, Any] = {"member": member, "words": words, "encoding": encoding}
    if file is not None and from_transformer is None:
        _refuse({"vocabulary": vocabulary, "layer": layer}, "--from-transformer")
        with shown_progress() as progress:
            model = nearword.import_vectors(file, out, **reading, **shared, progress=progress)
    elif file is None and from_transformer is not None:
        _refuse(reading | {"encoding": None if encoding == "utf-8" else encoding}, "a FILE")
        model = _distilled(from_transformer, vocabulary, out, layer=layer, **shared)
    else:
        raise InvalidRequest("Give a FILE to import or --from-transformer, and not both.", "file")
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
        files = nearword.export(
            model, out, format=format, overwrite=overwrite, progress=progress, **options
        )
    log.info("Wrote %s.", " and ".join(map(str, files)))


def _distilled(name: str, vocabulary: Path | None, out: Path, **options: Any) -> nearword.Model:
    if vocabulary is None:
        raise InvalidRequest(
            "--from-transformer needs --vocabulary DIR, a model whose words to use.", "vocabulary"
        )
    words = nearword.load(vocabulary)
    with nearword.Transformer(name) as transformer, shown_progress() as progress:
        return transformer.distil(words, out, **options, progress=progress)


def _refuse(flags: dict[str, object], owner: str) -> None:
    for name, value in flags.items():
        if value is not None:
            raise InvalidRequest(f"--{name} goes with {owner} only. Leave it out.", name)
