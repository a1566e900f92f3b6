"""Fixtures for every test: the shared data, small models, and the command line."""

import json
import logging
import os
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from support.models import build_model, read_word2vec
from support.needs import lacking
from support.topics import write_topic_corpus

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


def pytest_runtest_setup(item):
    if os.name != "posix" and item.get_closest_marker("posix"):
        pytest.skip("needs a POSIX system")


@pytest.fixture(scope="session")
def data():
    """The public data sets. Read only."""
    folder = Path(os.environ.get("NEARWORD_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        lacking(f"no test data at {folder}; set NEARWORD_TEST_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def news_vectors(data):
    """GoogleNews's 26,423 words, as gensim reads them."""
    return read_word2vec(data / "vectors" / "googlenews-26k.bin")


@pytest.fixture(scope="session")
def news(news_vectors, tmp_path_factory):
    """The same as a model. Read only."""
    folder = tmp_path_factory.mktemp("models") / "news"
    return build_model(folder, news_vectors.index_to_key, news_vectors.vectors)


@pytest.fixture(scope="session")
def topic_corpus(tmp_path_factory):
    return write_topic_corpus(tmp_path_factory.mktemp("corpus") / "topics.txt")


@pytest.fixture
def cli(capsys):
    """Run `nearword ARGUMENTS` in this process."""
    from nearword_app.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        status = stopped.value.code
        return SimpleNamespace(status=status, out=out, err=err, json=lambda: json.loads(out))

    return run


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_reaches_children():
    """A shell's background job ignores SIGINT, and the processes that it starts would too."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _notes_stay_out_of_the_home_folder(tmp_path_factory):
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def _logger_as_a_library_leaves_it():
    yield
    log = logging.getLogger("nearword")
    log.handlers, log.propagate = [], True
    log.setLevel(logging.NOTSET)
