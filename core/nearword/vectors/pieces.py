"""The `pieces` part: the tokenizer of a model whose rows are word pieces, as model2vec's are.

tokenizer   in the JSON of Hugging Face's `tokenizers`
rows        the row of each of its ids, or -1 for one that is skipped, as the unknown piece is
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.store.draft import Draft
from nearword.store.snapshot import Snapshot

if TYPE_CHECKING:
    from tokenizers import Tokenizer

PART = "pieces"
# SentencePiece and byte-level tokenizers mark where a word starts, and WordPiece where it goes on.
STARTS_WORD = " ▁Ġ"
CONTINUES_WORD = "##"


class SplitText(NamedTuple):
    """The rows of a text's pieces that count, of `tokens` in all, and what has no piece."""

    rows: list[int]
    tokens: int
    missing: list[str]


@dataclass(frozen=True)
class Pieces:
    """Splits any text into the model's rows. Like model2vec, it may read only a text's start."""

    tokenizer: "Tokenizer"
    rows: Ints
    vectors: Floats
    max_pieces: int | None = None
    max_characters: int | None = None

    @classmethod
    def open(cls, snapshot: Snapshot, vectors: Floats) -> "Pieces":
        try:
            tokenizer = parse_tokenizer(snapshot.buffer(PART, "tokenizer")[:])
        except ValueError as error:
            raise snapshot.damaged("its word pieces' tokenizer is not valid") from error
        rows, meta = snapshot.array(PART, "rows"), snapshot.meta(PART)
        limits = meta.get("max_pieces"), meta.get("max_characters")
        fits = rows.shape == (_id_count(tokenizer),) and rows.dtype.kind == "i"
        if not (fits and rows.max() < len(vectors) and {*map(type, limits)} <= {int, type(None)}):
            raise snapshot.damaged("its word pieces do not match its vectors")
        return cls(tokenizer, rows, vectors, *limits)

    def split(self, text: str) -> SplitText:
        text = text.encode(errors="replace").decode()  # The tokenizer takes no lone surrogate.
        whole = read = self.tokenizer.encode(text, add_special_tokens=False)
        if len(start := text[: self.max_characters]) < len(text):
            read = self.tokenizer.encode(start, add_special_tokens=False)
        rows = self.rows[read.ids[: self.max_pieces]]
        skipped = [read.token_to_chars(at) for at in np.flatnonzero(rows < 0)]
        missing = [text[slice(*span)].strip() for span in skipped]
        return SplitText(rows[rows >= 0].tolist(), max(len(whole), len(read)), missing)

    def compose(self, words: Sequence[str]) -> Floats:
        """The mean of each word's pieces, which is zero if some of the word has none."""
        composed = np.zeros((len(words), self.vectors.shape[1]), np.float32)
        for at, word in enumerate(words):
            if (found := self.split(f" {word}")).rows and not found.missing:
                composed[at] = self.vectors[found.rows].mean(axis=0)
        return composed


def parse_tokenizer(definition: bytes) -> "Tokenizer":
    """A tokenizer that neither pads nor cuts a text. Raises `ValueError` for a faulty one."""
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_str(definition.decode("utf-8-sig"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode("\U00013000")  # One that lacks its unknown piece fails only when used.
    except Exception as error:  # The library has no class of its own.
        raise ValueError(error) from error
    if not tokenizer.get_vocab_size():
        raise ValueError("it has no tokens")
    return tokenizer


def piece_names(tokenizer: "Tokenizer", ids: Sequence[int]) -> list[str]:
    """A distinct name for each piece. One that is a whole word has that word's: `▁dog` is `dog`."""
    words: dict[str, int] = {}
    for piece in ids:
        word = (tokenizer.decode([piece]) or "").lstrip(STARTS_WORD)
        if word and tokenizer.encode(f" {word}", add_special_tokens=False).ids == [piece]:
            words[word] = piece
    names = {piece: word for word, piece in words.items()}
    for piece in ids:
        name = names.get(piece) or tokenizer.id_to_token(piece)
        while words.setdefault(name, piece) != piece:
            name = CONTINUES_WORD + name
        names[piece] = name
    return [names[piece] for piece in ids]


def put_pieces(
    draft: Draft, tokenizer: "Tokenizer", ids: Sequence[int], limits: Mapping[str, int]
) -> None:
    """Stage the `pieces` part, for vectors whose rows are those of `ids`."""
    definition, rows = json.loads(tokenizer.to_str()), np.full(_id_count(tokenizer), -1, np.int32)
    rows[ids] = np.arange(len(ids))
    model = definition["model"]
    unknown = tokenizer.token_to_id(model["unk_token"]) if model.get("unk_token") else None
    if (unknown := model.get("unk_id", unknown)) is not None:
        rows[unknown] = -1
    draft.put(PART, {"tokenizer": definition, "rows": rows}, {"count": len(ids), **limits})


def _id_count(tokenizer: "Tokenizer") -> int:
    return int(max(tokenizer.get_vocab().values())) + 1
