import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nearword
from support.models import build_model


@settings(max_examples=20)
@given(st.lists(st.text(min_size=1), min_size=1, max_size=30, unique=True), st.text(max_size=1))
def test_every_word_finds_its_own_vector(tmp_path_factory, words, prefix):
    vectors = np.arange(len(words))[:, None]
    model = build_model(tmp_path_factory.mktemp("m"), words, vectors)
    assert model.words() == words
    assert [model.vector(word)[0] for word in words] == list(range(len(words)))
    assert (
        model.space.vocabulary.starting_with(prefix, 5)
        == [row for row, word in enumerate(words) if word.startswith(prefix)][:5]
    )


def test_a_word_is_tried_as_typed_and_then_folded(tmp_path):
    model = build_model(tmp_path / "m", ["apple", "Apple", "caf\u00e9"], [[1], [2], [3]])
    typed = ["Apple", "APPLE", " apple ", "CAFE\u0301"]
    assert [model.vector(word)[0] for word in typed] == [2, 1, 1, 3]
    assert "\ud800" not in model


def test_an_unknown_word_comes_with_suggestions(tmp_path):
    model = build_model(tmp_path / "m", ["ring", "king", "kind", "table"], np.eye(4))
    with pytest.raises(nearword.UnknownWord, match="Did you mean 'king'") as raised:
        model.similarity("ring", "kign")
    assert (raised.value.param, raised.value.suggestions) == ("b", ["king"])


@pytest.mark.parametrize("code", ["import nearword", "import nearword_app.cli.main"])
def test_starting_up_loads_nothing_heavy(code):
    heavy = "faiss torch numba scipy pyarrow matplotlib fastapi pandas sklearn IPython".split()
    check = f"{code}; import sys; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"
