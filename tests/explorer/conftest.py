"""Real servers over small models, and Chromium."""

import shutil
from contextlib import contextmanager
from itertools import product

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import nearword
import nearword_trainer
from support.browser import Explorer
from support.classifiers import GRADES, topic_rows, with_classifier, without_torch, write_table
from support.grouped import grouped_model
from support.language import with_language_model
from support.models import build_model
from support.needs import lacking
from support.odd_words import MARKUP, ODD_WORDS
from support.service import real_server
from support.topics import QUICK, topic_documents
from support.transformers import tiny_bert

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
# What the English examples and presets look for.
WOMEN, MEN = "woman queen she her mother daughter".split(), "man king he his father son".split()
GROUPS = [
    "france paris germany berlin italy rome spain madrid".split(),
    "red green blue yellow black white".split(),
    [*GRADES, "not", "plot", "acting", "music"],
]
SETTINGS = QUICK | {"subsample": 0, "deterministic": True, "strip_markup": False}


# For the `twin`: a long list, a slip of the pen, and a long line with one word twice.
MADE_UP = ["".join(letters) for letters in product("bdgkp", "aeiou", "jqvz")]
OF_TWIN = [" ".join(MADE_UP)] * 5 + ["the thundr and rain", "a thundr or wind"]
OF_TWIN += ["The cat is a cat. " * 9 + "A yak and a yak. " + "The dog is a dog. " * 9]


def write_corpus(path, seed, more=()):
    random = np.random.default_rng(seed)
    documents = [text for _, text in topic_documents(200, seed)]
    groups = [WOMEN, MEN, WOMEN + MEN] * 10 + GROUPS * 30
    documents += [" ".join(random.choice(group, 40)) for group in groups]
    documents += [f"𝔘𝔫𝔦 {MARKUP} zebra שלום Giraffe"] * 10
    path.write_text("\n\n".join([*documents, *more]), "utf-8")
    return path


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """`full` has every part, `plain` has none, and `odd` has no English word.

    `twin` has replicates too, and a classifier of 0 and 1. `speeches` has metadata.
    """
    folder = tmp_path_factory.mktemp("explorer")
    train = nearword_trainer.train
    full = folder / "full"
    train(write_corpus(folder / "a.txt", 0), full, replicates=3, keep_text=True, **SETTINGS)
    with_classifier(full)
    vectors = np.random.default_rng(0).normal(size=(len(ODD_WORDS), 8))
    twin = folder / "twin"
    train(
        write_corpus(folder / "c.txt", 2, OF_TWIN), twin, replicates=3, keep_text=True, **SETTINGS
    )
    rows = [(text, int(topic == "animals")) for text, topic in topic_rows()]
    with without_torch():
        nearword_trainer.train_classifier(twin, write_table(folder / "pets.csv", rows), name="pets")
    return {
        "full": with_language_model(full),
        "plain": train(
            write_corpus(folder / "b.txt", 1), folder / "plain", replicates=0, **SETTINGS
        ),
        "odd": build_model(folder / "odd", ODD_WORDS, vectors),
        "twin": nearword.load(twin),
        "speeches": grouped_model(folder / "grouped"),
    }


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return tiny_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def server(models, bert):
    with real_server(*(m.snapshot.directory for m in models.values()), transformer=bert) as running:
        yield running


# Playwright keeps an event loop running in its thread, so it must be gone before other tests.
@pytest.fixture(scope="module")
def browser():
    if not (path := next(filter(None, map(shutil.which, BROWSERS)), None)):
        lacking("no browser: install Debian's chromium, or put Chrome on PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=FLAGS)
        permissions = ["clipboard-read", "clipboard-write"]
        yield chromium.new_context(permissions=permissions, reduced_motion="reduce")
        chromium.close()


@pytest.fixture(scope="module")
def visit(browser):
    """Opens a tab, and fails afterwards if it logged an error or asked another host."""

    @contextmanager
    def tab(url):
        with browser.new_page() as page:
            explorer = Explorer(page, url)
            yield explorer
            explorer.check()

    return tab


@pytest.fixture
def new_tab(visit, server):
    with visit(f"{server.url}/") as tab:
        yield tab


@pytest.fixture(scope="module")
def _shared_tab(visit, server):
    with visit(f"{server.url}/") as tab:
        yield tab


@pytest.fixture
def explorer(_shared_tab):
    """One tab for many tests, since loading Plotly takes longer than most of them."""
    yield _shared_tab
    _shared_tab.check()
