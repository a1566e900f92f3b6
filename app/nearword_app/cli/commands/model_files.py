"""Commands on a model's files: `import`, `export`, `info`, `verify` and `rollback`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import nearword
from nearword import DamagedModel, InvalidRequest
from nearword.lifecycle.exporting import FORMATS
from nearword_app.cli.inputs import optional_list, synonym_arguments
from nearword_app.cli.options import (
    Allow,
    AsCsv,
    AsJson,
    Deny,
    Encoding,
    IndexKind,
    MaxRank,
    MinCount,
    ModelDirectory,
    Mutual,
    Out,
    Overwrite,
    SynonymCount,
    Threshold,
    list_option,
)
from nearword_app.cli.output import old_show, print_json
from nearword_app.cli.terminal import log, printable, shown_progress


def import_(
    out: Out,
    file: Annotated[
        str | None,
        Argument(
            help="word2vec, GloVe, fastText, .npy, a CSV or Parquet table, or the Embedding "
            "Projector's folder; compressed or in a zip."
        ),
    ] = None,
    member: Annotated[str | None, Option(metavar="NAME", help="The file inside a zip.")] = None,
    words: Annotated[
        str | None,
        Option(metavar="FILE", help="For a bare matrix: the word of each row, one per line."),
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
    """Import another tool's vectors as a model."""
    shared: dict[str, Any] = {"limit": limit, "index": index, "overwrite": overwrite}
    reading: dict[str, Any] = {"member": member, "words": words, "encoding": encoding}
    if file is not None and from_transformer is None:
        _refuse_flags({"vocabulary": vocabulary, "layer": layer}, "--from-transformer")
        with shown_progress() as progress:
            model = nearword.import_vectors(file, out, **reading, **shared, progress=progress)
    elif file is None and from_transformer is not None:
        _refuse_flags(reading | {"encoding": None if encoding == "utf-8" else encoding}, "a FILE")
        model = _distil(from_transformer, vocabulary, out, layer=layer, **shared)
    else:
        raise InvalidRequest("Give a FILE to import or --from-transformer, and not both.", "file")
    log.info(f"Wrote {out}: {len(model):,} words of {model.space.dim} dimensions.")


def export(
    directory: ModelDirectory,
    format: Annotated[str, Option(metavar="NAME", help=f"One of {', '.join(FORMATS)}.")],
    out: Annotated[
        Path, Option(metavar="PATH", help="The file to write; for projector, a folder.")
    ],
    max_rank: MaxRank = None,
    min_count: MinCount = None,
    words: Annotated[str | None, list_option("For solr: write rules for these words only.")] = None,
    k: SynonymCount = None,
    threshold: Threshold = None,
    mutual: Mutual = False,
    allow: Allow = None,
    deny: Deny = None,
    encoding: Encoding = "utf-8",
    overwrite: Overwrite = False,
) -> None:
    """Export a model's vectors, or its synonyms, for another tool."""
    model = nearword.load(directory)
    solr_words = optional_list(words, encoding)
    options = synonym_arguments(solr_words, k, threshold, mutual, allow, deny, encoding)
    options |= {"max_rank": max_rank, "min_count": min_count}
    with shown_progress() as progress:
        files = nearword.export(
            model, out, format=format, overwrite=overwrite, progress=progress, **options
        )
    log.info("Wrote %s.", " and ".join(map(str, files)))


def info(directory: ModelDirectory, as_json: AsJson = False, as_csv: AsCsv = False) -> None:
    """Show a model's size, settings, index, parts and scores."""
    result = nearword.load(directory).info()
    old_show(result, ["field", "value"], _flattened(asdict(result)), as_json=as_json, as_csv=as_csv)


def verify(
    directory: ModelDirectory,
    repair: Annotated[
        bool,
        Option(
            "--repair",
            help="Rebuild a damaged index, and drop a previous version that cannot be repaired.",
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Verify the checksums of a model, and of the previous version that it keeps."""
    from nearword.lifecycle import integrity

    with shown_progress() as progress:
        result = integrity.verify(directory, repair=repair, progress=progress)
    if as_json:
        print_json(result)
    else:
        for heading, faults in [("Repaired", result.repaired), ("Damaged", result.faults)]:
            for fault in faults:
                where = " (in the previous version)" if fault.in_previous else ""
                print(printable(f"{heading}{where}: {fault.cause}."))
        if result.ok:
            kept = f"previous version {result.previous_version or 'not kept'}"
            print(f"All {result.files} files are whole. Version {result.version}; {kept}.")
    if result.ok:
        return
    if all(fault.repairable for fault in result.faults):
        remedy = "Run `nearword verify --repair` on it."
    else:
        undo = "`nearword rollback`, " if result.previous_version else ""
        remedy = f"Only an index can be rebuilt. Use {undo}a copy, or a new run with --overwrite."
    raise DamagedModel(f"{directory} is damaged: {result.faults[0].cause}. {remedy}")


def rollback(directory: ModelDirectory) -> None:
    """Return to a model's previous version. Run it again to undo that."""
    from nearword.lifecycle import integrity

    model = integrity.rollback(directory)
    print(f"Returned to version {model.version}, made at {printable(model.info().created)}.")


def _distil(name: str, vocabulary: Path | None, out: Path, **options: Any) -> nearword.Model:
    if vocabulary is None:
        raise InvalidRequest(
            "--from-transformer needs --vocabulary DIR, a model whose words to use.", "vocabulary"
        )
    words = nearword.load(vocabulary)
    with nearword.Transformer(name) as transformer, shown_progress() as progress:
        return transformer.distil(words, out, **options, progress=progress)


def _refuse_flags(flags: dict[str, object], needed: str) -> None:
    """Refuse any of these flags that was given, since they apply only with `needed`."""
    for name, value in flags.items():
        if value is not None:
            raise InvalidRequest(f"--{name} goes with {needed} only. Leave it out.", name)


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Nested fields as rows of a dotted name and a value, without the empty ones."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif value not in (None, []):
            items = value if isinstance(value, list) else [value]
            yield (
                prefix + name,
                ", ".join(f"{i:.4g}" if type(i) is float else str(i) for i in items),
            )
