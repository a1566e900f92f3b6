"""From `--data` to a dataset."""

from nearword.classifiers.terms import Reader
from nearword.errors import InvalidRequest
from nearword.files import find_sources
from nearword_trainer.classifier.dataset import ROTTEN_TOMATOES_TITLE, Dataset, DataSource
from nearword_trainer.classifier.table import labelled, read_table
from nearword_trainer.classifier.treebank import find_splits, read_treebank
from nearword_trainer.movie_reviews import reviews


def read_dataset(data: DataSource, reader: Reader, *, verbatim: bool = False) -> Dataset:
    """A transformer reads `verbatim`: whole texts, as they were typed."""
    if data.built_in and data.pair_column:
        raise InvalidRequest(f"{data.path} has no pairs. Leave out --pair-column.", "pair_column")
    if data.built_in:
        return labelled(reviews("rotten_tomatoes"), reader, ROTTEN_TOMATOES_TITLE, verbatim)
    sources = find_sources([data.path])
    columns = data.text_column or data.label_column or data.pair_column
    if not columns and (splits := find_splits(sources)):
        return read_treebank(splits, reader, data.encoding or "utf-8", verbatim)
    return read_table(sources, data, reader, verbatim)
