"""Writing a model in other tools' formats, whole or not at all."""

import logging
import os
import re
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge

from nearword.files.columns import column_key
from nearword.files.source import DECOMPRESSORS
from nearword.files.tables import find_selection
from nearword.files.wordlists import read_list, table_pairs
from nearword.formats import writers
from nearword.model import Model
from nearword.questions.words.filters import rank_limit
from nearword.questions.words.synonyms import SynonymFilters, synonyms
from nearword.runtime.errors import InvalidRequest, WriteRefused, abridged
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    File,
    Metavar,
    Overwrite,
    Words,
)
from nearword.runtime.progress import Progress
from nearword.runtime.progress_bar import in_notebook
from nearword.store.output_file import check_new_file

WRITERS = {
    "word2vec": writers.word2vec,
    "word2vec-binary": writers.word2vec_binary,
    "glove": writers.glove,
    "npy": writers.npy,
    "csv": writers.csv,
    "parquet": writers.parquet,
    "projector": writers.projector,
}
Format = Literal[*WRITERS, "solr"]  # type: ignore[valid-type]
# One slash is enough: a Path has already made `s3:/bucket` of `s3://bucket`.
NOT_A_FILE = re.compile(r"-\Z|\w{2,}:[/\\]")
# As the command's CSV and Python's data frame head them.
PAIR_COLUMNS = (("word", "synonym"), ("query", "word"))

log = logging.getLogger("nearword")


@dataclass(frozen=True, kw_only=True)
class _SolrOptions(SynonymFilters):
    words: Annotated[Words | None, "For solr: write rules for these words only."] = None
    k: Annotated[int | None, "For solr: the most synonyms for a word.", Ge(1)] = None
    pairs: Annotated[
        File | None,
        "For solr: write this reviewed table as it is. Each row has a word and a synonym.",
    ] = None


@operation(options=[_SolrOptions])
def export(
    model: Annotated[Model, "A model."],
    out: Annotated[File, "The file to write; for projector, a folder.", Metavar("PATH")],
    *,
    format: Annotated[Format, "The format to write."],
    overwrite: Overwrite = False,
    progress: Progress = in_notebook,
    **options: Any,
) -> list[Path]:
    """Export a model's vectors, or its synonyms, for another tool.

    It returns the files written. `max_rank` and `min_count` suit any format, and the other filters
    only solr, which has the safe synonyms unless `pairs` is given.
    """
    if NOT_A_FILE.match(os.fspath(out)):
        raise InvalidRequest(f"Cannot export to {out}. Give `out` the name of a local file.", "out")
    out = Path(out)
    if not out.name and format != "projector":
        raise WriteRefused(f"{out} is a folder. Give `out` a file name.", "out")
    if out.suffix.lower() == ".zip":
        raise InvalidRequest(f"{out} would not be a zip. End it in .gz, .bz2 or .xz.", "out")
    files: writers.Files
    if format == "solr":
        files = {out: _synonym_file(model, progress, options)}
    else:
        files = WRITERS[format](_export_data(model, progress, options), out)
    try:
        for path in files:
            if path.parent.exists():
                check_new_file(path, overwrite=overwrite)
        _write_atomically(files)
    except OSError as error:
        raise WriteRefused(
            f"Could not write {out}: {error.strerror or error}. Check the path, its permissions "
            "and the free space.",
            "out",
        ) from error
    return list(files)


def _export_data(model: Model, progress: Progress, options: dict[str, Any]) -> writers.ExportData:
    for name in sorted(options.keys() - {"max_rank", "min_count"}):
        raise InvalidRequest(f'{name} goes with `format="solr"` only. Leave it out.', name)
    space = model.space
    count = rank_limit(space, options.get("max_rank"), options.get("min_count"))
    if not count:
        raise InvalidRequest("No word is seen that often. Lower `min_count`.", "min_count")
    counts = None if space.counts is None else space.counts[:count]
    return writers.ExportData(model.words(count), space.vectors[:count], counts, progress)


def _synonym_file(model: Model, progress: Progress, options: dict[str, Any]) -> Iterable[bytes]:
    if "pairs" in options:
        for name in sorted(options.keys() - {"pairs"}):
            raise InvalidRequest(f"`pairs` is written as it is. Leave out `{name}`.", name)
        pairs = _reviewed_pairs(options["pairs"])
    else:
        found = synonyms(model, review=False, progress=progress, **options)
        if found.missing:
            log.warning("Not in the vocabulary: %s", abridged(found.missing))
        pairs = [(each.word, other.word) for each in found.results for other in each.synonyms]
    rules: dict[str, list[str]] = {}
    for word, other in pairs:
        if _is_searchable(word) and _is_searchable(other):
            rules.setdefault(word, []).append(other)
    if not rules:
        log.warning(
            "No word has a safe synonym, so the file is empty. List the candidates with "
            "`nearword synonyms --review --csv`, and give the right ones as `pairs`."
        )
    yield writers.solr_rules(rules, model.space.phrases)


def _reviewed_pairs(file: File) -> list[tuple[str, str]]:
    """The pairs of a table. Of one that `synonyms` wrote, the other columns are ignored."""
    source, names = find_selection(file)
    table = read_list(source, names, 2, "utf-8")
    headings = {column_key(cell) for row in table.rows[:1] for cell in row.cells}
    own = next((columns for columns in PAIR_COLUMNS if headings >= {*columns}), ())
    if own and not names:
        table = read_list(source, own, 2, "utf-8")
    return table_pairs(table, table.names)


def _is_searchable(word: str) -> bool:
    """An analyzer removes punctuation, and Elasticsearch rejects a file that has a rule for it."""
    return any(character.isalnum() for character in word)


def _write_atomically(files: writers.Files) -> None:
    """Write the files in a staging folder, then rename them into place."""
    *others, main = files
    nearest = next(folder for folder in main.absolute().parents if folder.exists())
    with tempfile.TemporaryDirectory(prefix=".export-", dir=nearest) as stage:
        for path, chunks in files.items():
            _write_file(Path(stage, path.name), chunks)
        main.parent.mkdir(parents=True, exist_ok=True)
        if others:
            # A crash between two renames must not leave new words beside old vectors.
            main.unlink(missing_ok=True)
        for path in files:
            Path(stage, path.name).replace(path)


def _write_file(path: Path, chunks: Iterable[bytes]) -> None:
    compress: Callable[..., Any] | None = DECOMPRESSORS.get(path.suffix.lower())
    with path.open("wb") as file:
        with ExitStack() as stack:
            (stack.enter_context(compress(file, "wb")) if compress else file).writelines(chunks)
        file.flush()
        os.fsync(file.fileno())
