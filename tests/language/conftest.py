import pytest

from support.classifiers import review_model
from support.language import with_language_model


@pytest.fixture
def directory(tmp_path):
    return review_model(tmp_path / "model").snapshot.directory


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    """A model with a random `word` and a random `char` language model. Read only."""
    directory = review_model(tmp_path_factory.mktemp("lm") / "model").snapshot.directory
    with_language_model(directory, "char")
    return with_language_model(directory)
