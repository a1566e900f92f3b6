import pytest

from support.classifiers import review_model, topic_rows, without_torch, write_table


@pytest.fixture
def directory(tmp_path):
    return review_model(tmp_path / "model").snapshot.directory


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "topics.csv", topic_rows())


@pytest.fixture
def linear_only():
    with without_torch():
        yield
