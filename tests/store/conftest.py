import pytest

from support.models import random_model


@pytest.fixture
def directory(tmp_path):
    """A model with an approximate index, and a previous version of other vectors."""
    folder = tmp_path / "model"
    random_model(folder, 40, 4, seed=1, index="approximate")
    random_model(folder, 50, 4, seed=2, index="approximate", overwrite=True)
    return folder
