"""Leaving each word out of a text in turn, to explain a transformer's answer."""

from nearword.runtime.errors import check_limit
from nearword.text.tokenizer import Tokenizer
from nearword.text_models.classifiers.classifier import Item
from nearword.text_models.classifiers.encoding import TermTokenizer

MAX_EXPLAINED_CHARACTERS = 4_000


def words_to_omit(item: Item) -> list[str]:
    """The words and marks of an item, as typed."""
    check_limit("texts", sum(map(len, item)), MAX_EXPLAINED_CHARACTERS, "characters to explain")
    return [item[text][start:end] for text, start, end in _spans(item)]


def omissions(item: Item) -> list[Item]:
    """The item without each of those words and marks."""
    return [
        (*item[:at], item[at][:start] + item[at][end:], *item[at + 1 :])
        for at, start, end in _spans(item)
    ]


def _spans(item: Item) -> list[tuple[int, int, int]]:
    """Each word and mark of an item, as its text's index and its character offsets."""
    tokenizer = TermTokenizer(Tokenizer())
    return [(at, *span) for at, text in enumerate(item) for span in tokenizer.spans(text)]
