import pytest

from support.grouped import grouped_model


@pytest.fixture(scope="session")
def speeches(tmp_path_factory):
    """Read only."""
    return grouped_model(tmp_path_factory.mktemp("groups"))
