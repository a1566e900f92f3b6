"""From `--data` to a dataset."""

from nearword.classifiers.terms import Reader
from nearword.files import find_sources
from nearword_trainer.classifier.dataset import Dataset, DataSource
from nearword_trainer.classifier.table import labelled, read_table
from nearword_trainer.classifier.treebank import find_splits, read_treebank
from nearword_trainer.movie_reviews import reviews


def read_dataset(data: DataSource, reader: Reader) -> Dataset:
    if data.built_in:
        name = "Rotten Tomatoes sentences, two classes (Pang and Lee 2005)"
        return labelled(reviews("rotten_tomatoes"), reader, name)
    sources = find_sources([data.path])
    if not (data.text_column or data.label_column) and (splits := find_splits(sources)):
        return read_treebank(splits, reader, data.encoding or "utf-8")
    return read_table(sources, data, reader)
