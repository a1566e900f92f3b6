import pytest

from support.models import random_model
from support.service import client


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """Words w0 to w199, with precomputed neighbours. Read only."""
    return random_model(tmp_path_factory.mktemp("served") / "words", index="approximate")


@pytest.fixture(scope="session")
def http(model):
    with client(model) as http:
        yield http
