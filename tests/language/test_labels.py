"""Every token can be seen, and shows whole characters."""

import random

import pytest

from nearword.text_models.language.labels import label_of, labels_of


@pytest.mark.parametrize(
    ("tokens", "labels"),
    [
        (["I", " am", " "], ["I", "am", "␣"]),
        (["a", "", " 😀", "\n"], ["a", "😀 (1/2)", "😀 (2/2)", "↵"]),
        (["", "", "猫", "", "狗"], ["猫 (1/3)", "猫 (2/3)", "猫 (3/3)", "狗 (1/2)", "狗 (2/2)"]),
        (["❤", "\ufe0f", "</s>"], ["❤️ (1/2)", "❤️ (2/2)", "(end of line)"]),
        (["\u200b"], ["U+200B"]),
        ([], []),
    ],
)
def test_pieces_of_a_text(tokens, labels):
    assert list(labels_of(tokens)) == labels


def test_a_piece_that_may_come_next():
    assert label_of(" \ufffd") == "(part of a character)" and label_of("\u0301") == "◌\u0301"


def test_any_pieces_get_one_visible_label_each():
    pieces = ["", " ", "\r", "\n", "a", "\u0301", "\u200d", "👩", "\0", "\xa0"]
    for seed in range(300):
        tokens = random.Random(seed).choices(pieces, k=5)
        labels = list(labels_of(tokens))
        assert len(labels) == 5 and all(label and label == label.strip() for label in labels)
