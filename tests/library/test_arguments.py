"""Every public function checks its arguments' types before it starts."""

import inspect

import numpy as np
import pytest

import nearword
import nearword_trainer
from nearword.runtime.operation import operation, parameters_of
from support.models import build_model
from support.surface import INTERNAL, callables

WORDS = ["cat", "dog", "car", "bus"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    vectors = np.random.default_rng(0).normal(size=(len(WORDS), 8))
    return build_model(tmp_path_factory.mktemp("arguments") / "model", WORDS, vectors)


def public_functions():
    for name, value in callables():
        if name in INTERNAL or (inspect.isclass(value) and issubclass(value, Exception)):
            continue
        function = value.__init__ if inspect.isclass(value) else value
        if set(inspect.signature(function).parameters) - {"self"}:
            yield pytest.param(function, id=name)


@pytest.mark.parametrize("function", list(public_functions()))
def test_every_argument_of_every_public_function_is_checked(function):
    parameters = parameters_of(function).values()
    # Data in memory may be of any type, so its reader checks it.
    for name in [p.name for p in parameters if object not in p.shape.classes]:
        with pytest.raises(nearword.InvalidRequest, match=f"^{name} is") as refusal:
            function(**{name: object()})
        assert refusal.value.param == name


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": 16.5}, "dim is the float 16.5; give an integer."),
        ({"keep_text": "no"}, "keep_text is the str 'no'; give True or False."),
        ({"metadata": ["year", 3]}, "metadata[1] is the int 3; give a string."),
        ({"max_vocab": 10.5}, "max_vocab is the float 10.5; give an integer."),
    ],
)
def test_training_refuses_a_wrong_type_before_it_looks_for_the_corpus(options, message, tmp_path):
    with pytest.raises(nearword.InvalidRequest) as refusal:
        nearword_trainer.train(tmp_path / "absent.txt", tmp_path / "model", **options)
    assert refusal.value.message == message
    assert list(tmp_path.iterdir()) == []


def test_a_split_by_what_is_no_column_is_refused_first(tmp_path):
    with pytest.raises(nearword.InvalidRequest, match=r"^split_by\[1\] is the int"):
        nearword_trainer.train_split(tmp_path / "absent.csv", tmp_path / "out", split_by=["a", 2])


def test_the_message_names_the_item_at_fault(model):
    with pytest.raises(nearword.InvalidRequest, match=r"^pairs\[1\] is one string; give a list"):
        model.projection(WORDS, pairs=[["cat", "dog"], "car"])
    with pytest.raises(nearword.InvalidRequest, match=r"^words\[2\] is the float nan"):
        model.neighbors_of_each(["cat", "dog", float("nan")])


@pytest.mark.parametrize("listed", [tuple, set, np.array, iter, dict.fromkeys])
def test_any_iterable_passes_for_a_list(model, listed):
    answer = model.neighbors(np.str_("cat"), np.int64(2), among=listed(["dog"]), exact=np.True_)
    assert [neighbor.word for neighbor in answer.neighbors] == ["dog"]


def test_a_bound_may_be_written_as_a_float(model):
    assert model.neighbors("cat", max_rank=2e0) == model.neighbors("cat", max_rank=2)


def test_a_large_value_is_not_repeated_whole():
    @operation
    def shout(word: str):
        return word.upper()

    with pytest.raises(nearword.InvalidRequest) as refusal:
        shout(["x" * 1000] * 1000)
    assert len(refusal.value.message) < 300
