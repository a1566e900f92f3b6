"""Reading tagged sentences from CoNLL and CoNLL-U files, and scoring a tagger against them."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from nearword.files import Source
from nearword.runtime.errors import InvalidFile, InvalidRequest
from nearword.text_models.classifiers.tags import OUTSIDE, Span, TaggedWord, chunk_tags, join_spans

CONLLU_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
# A word's number, the range of a word that stands for several, or an empty node.
CONLLU_ID = re.compile(r"\d{1,9}([-.]\d{1,9})?", re.ASCII)
MAX_TAGS = 1_000

Row = tuple[int, list[str]]


class Sentence(NamedTuple):
    """A sentence as typed, and its words' places and tags."""

    text: str
    words: list[TaggedWord]

    @classmethod
    def of(cls, words: Iterable[tuple[str, str, bool]]) -> "Sentence":
        """Join words, each given as its form, its tag and whether a space follows."""
        parts, tagged, start = [], [], 0
        for form, tag, space in words:
            tagged.append(TaggedWord(start, start + len(form), tag))
            parts.append(form + " " * space)
            start += len(parts[-1])
        return cls("".join(parts).rstrip(), tagged)

    def spaced(self) -> "Sentence":
        """The same with a space after every word."""
        return self.of((self.text[word.start : word.end], word.tag, True) for word in self.words)


def read_conll(sources: Sequence[Source], encoding: str, column: str | None) -> list[Sentence]:
    """Read files with a word on each line and a blank line after each sentence.

    `column` is the tag's, by number or CoNLL-U name. It defaults to `upos`, or else the last.
    """
    sentences = []
    for source in sources:
        with source.open_text(encoding=encoding) as lines:
            blocks = list(_blocks(lines))
        if not blocks:
            raise InvalidFile(f"{source.name} holds no tagged words. Check `data`.", "data")
        first = blocks[0][0][1]
        is_conllu = len(first) == len(CONLLU_COLUMNS) and bool(CONLLU_ID.fullmatch(first[0]))
        width = len(first) if is_conllu else _usual_width(blocks)
        for number, fields in (row for rows in blocks for row in rows):
            if (
                len(fields) != width
                or width < 2
                or (is_conllu and not CONLLU_ID.fullmatch(fields[0]))
            ):
                raise InvalidFile(
                    f"{source.name}, line {number:,}, is not a word and its tag in {max(width, 2)} "
                    f"columns: {' '.join(fields)[:60]!r}. Give a word on each line, with tabs or "
                    "spaces between its columns, and a blank line after each sentence.",
                    "data",
                )
        tag = _column_index(column or ("upos" if is_conllu else str(width)), width, is_conllu)
        if is_conllu:
            sentences += [Sentence.of(_conllu_words(rows, tag)) for rows in blocks]
        else:
            form = int(width > 2 and all(map(_is_numbered, blocks)))
            sentences += [Sentence.of((f[form], f[tag], True) for _, f in rows) for rows in blocks]
    count = len({word.tag for sentence in sentences for word in sentence.words})
    if not 2 <= count <= MAX_TAGS:
        raise InvalidFile(
            f"The column of tags has {count:,} different values, and a tagger needs 2 to "
            f"{MAX_TAGS:,}. Choose another with `label_column`.",
            "label_column",
        )
    return sentences


def score_spans(sentences: Sequence[Sentence], found: Sequence[Sequence[Span]]) -> dict[str, float]:
    """Span F1 for tags such as `B-PER`. For others, the accuracy over words, with its baseline.

    A word is right if the first span that begins within it has its tag.
    """
    tags = Counter(word.tag for sentence in sentences for word in sentence.words)
    pairs = list(zip(sentences, found, strict=True))
    if chunk_tags(tuple(tags)) or OUTSIDE in tags:
        right = total = 0
        for sentence, spans in pairs:
            true, given = (
                {(span.start, span.end, span.label) for span in some}
                for some in (join_spans(sentence.text, sentence.words, list(tags)), spans)
            )
            right, total = right + 2 * len(true & given), total + len(true) + len(given)
        return {"f1": right / max(1, total)}
    right = 0
    for sentence, spans in pairs:
        starts = [span.start for span in spans]
        for word in sentence.words:
            at = bisect_left(starts, word.start)
            right += at < len(spans) and starts[at] < word.end and spans[at].label == word.tag
    return {
        "accuracy": right / tags.total(),
        "majority_baseline": max(tags.values()) / tags.total(),
    }


def _blocks(lines: Iterable[str]) -> Iterator[list[Row]]:
    """Each sentence's rows: a line's number and its fields. A tab, if there is one, parts them."""
    for is_blank, numbered in groupby(enumerate(lines, 1), lambda line: line[1].isspace()):
        rows = [
            (
                number,
                [f.strip() for f in line.strip().split("\t" if "\t" in line.strip() else None)],
            )
            for number, line in numbered
            if not (is_blank or _is_comment(line))
        ]
        if rows:
            yield rows


def _is_comment(line: str) -> bool:
    """`#` and `#hashtag` are also words, which a tab or a few more columns follow."""
    if line.startswith("-DOCSTART-"):
        return True
    if not line.startswith("#") or re.match(r"\S+\t", line):
        return False
    fields = line.split()
    return "=" in line or len(fields) < 2 or any(map(str.islower, fields[1:]))


def _usual_width(blocks: list[list[Row]]) -> int:
    return Counter(len(fields) for rows in blocks for _, fields in rows).most_common(1)[0][0]


def _is_numbered(rows: list[Row]) -> bool:
    firsts = [fields[0] for _, fields in rows]
    return any(firsts == [str(start + at) for at in range(len(rows))] for start in (0, 1))


def _column_index(column: str, width: int, is_conllu: bool) -> int:
    names = CONLLU_COLUMNS if is_conllu else ()
    if column.lower() in names:
        return names.index(column.lower())
    if column.isdecimal() and 2 <= int(column) <= width:
        return int(column) - 1
    named = ", or a name such as upos or xpos" if is_conllu else ""
    raise InvalidRequest(
        f"`label_column` is {column!r}; give a number from 2 to {width}{named}.", "label_column"
    )


def _conllu_words(rows: list[Row], tag: int) -> Iterator[tuple[str, str, bool]]:
    """The words as typed. `do` and `n't` join up; `del`, for `de el`, takes its first tag."""
    words = [fields for _, fields in rows if "." not in fields[0]]
    at = 0
    while at < len(words):
        token = words[at]
        first, _, last = token[0].partition("-")
        parts = words[at + 1 : at + 2 + int(last) - int(first)] if last else [token]
        at += 1 + len(parts) * bool(last)
        space = "SpaceAfter=No" not in token[-1]
        if "".join(part[1] for part in parts) == token[1]:
            yield from ((part[1], part[tag], space and part is parts[-1]) for part in parts)
        else:
            yield token[1], (parts or [token])[0][tag], space
