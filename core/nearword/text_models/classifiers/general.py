"""The general English sentiment classifier: a transformer that answers without torch."""

import threading
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from nearword.runtime.arrays import Array, Floats, Ints
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.environment import usable_cores
from nearword.runtime.errors import DamagedModel, check_limit
from nearword.store.snapshot import Snapshot
from nearword.text.tokenizer import INVISIBLE
from nearword.text_models.classifiers.classifier import PREFIX, Item, Predictions, log_softmax
from nearword.text_models.classifiers.encoder_graph import (
    HEAD_WIDTH,
    MAX_LAYERS,
    array_layout,
    open_session,
)
from nearword.text_models.classifiers.language import is_foreign
from nearword.text_models.classifiers.omissions import omissions, words_to_omit

GENERAL = "roberta-8bit"
# RoBERTa's ids of the pieces that start and end every input.
START, END = 0, 2
# A longer text is read in equal windows, whose logits are averaged.
WINDOW_PIECES = 254
BATCH_PIECES = 256
STRAIGHT_QUOTES = str.maketrans("‘’ʼ´`“”", "'''''\"\"")


class GeneralClassifier:
    """A RoBERTa encoder and a linear head, with the methods of `WordVectorClassifier`.

    Opening one checks its arrays. The runtime starts at the first question.
    """

    max_explained_words: ClassVar[int] = 200

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        self._snapshot, self._name, self._part = snapshot, name, PREFIX + name
        self._labels = len(snapshot.meta(self._part)["labels"])
        merge, embeddings = (snapshot.array(self._part, role) for role in ("merge", "embeddings"))
        if (merge.ndim, embeddings.ndim) != (3, 2):
            raise self._damaged()
        layers, (pieces, width) = len(merge), embeddings.shape
        if not (0 < layers <= MAX_LAYERS and pieces > END and width and width % HEAD_WIDTH == 0):
            raise self._damaged()
        layout = array_layout(layers, width) | {
            "embeddings": (np.int8, (pieces, width)),
            "embedding_scales": (np.float32, (pieces,)),
            "positions": (np.float32, (WINDOW_PIECES + 2, width)),
            "head": (np.float32, (width, self._labels)),
            "head_bias": (np.float32, (self._labels,)),
        }
        self._arrays = {role: snapshot.array(self._part, role) for role in layout}
        for role, array in self._arrays.items():
            is_finite = array.dtype != np.float32 or np.isfinite(array).all()
            dtype, shape = layout[role]
            if not (array.dtype == np.dtype(dtype) and array.shape == shape and is_finite):
                raise self._damaged()
        self._session: Any = None
        self._starting = threading.Lock()

    def predict_items(self, items: Sequence[Item]) -> Predictions:
        """Classify texts. An empty one, or one in another language, has a coverage of 0."""
        texts = [self._readable(text) for (text,) in items]
        coverage = np.array([float(bool(text)) for text in texts])
        return Predictions(self._log_probs(texts), coverage)

    def check_size(self, items: Sequence[Item], limit: int) -> None:
        count = sum(len(self._ids(_normalized(text))) + 2 for (text,) in items)
        check_limit("texts", count, limit, "word pieces in all")

    def words(self, item: Item) -> list[str]:
        return words_to_omit(item)

    def leave_one_out(self, item: Item) -> Floats:
        # The language is the whole text's, since a few of its words may look like another's.
        is_read = bool(self._readable(item[0]))
        texts = [_normalized(text) if is_read else "" for (text,) in [*omissions(item), item]]
        return self._log_probs(texts)

    def _readable(self, text: str) -> str:
        """The text as the encoder should read it, or nothing if it is in another language."""
        text = _normalized(text)
        return "" if is_foreign(text, self._is_one_piece) else text

    def _is_one_piece(self, word: str) -> bool:
        return any(len(self._ids(spelling)) == 1 for spelling in (word, word.title()))

    def _log_probs(self, texts: Sequence[str]) -> Floats:
        """Each text's log-probabilities, which for an empty one are all equal."""
        logits = np.zeros((len(texts), self._labels))
        batches = list(self._batches(texts))
        with ThreadPoolExecutor(usable_cores()) as pool:
            for at, found in enumerate(pool.map(self._logits, (ids for _, _, ids in batches))):
                check_cancelled()
                owners, shares, _ = batches[at]
                np.add.at(logits, owners, found * shares[:, None])
        if not np.isfinite(logits).all():
            raise self._damaged()
        return log_softmax(logits)

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[Array, ...]]:
        """Windows of equal length: the text that each is from, its share of that, and its ids."""
        by_length = defaultdict(list)
        for owner, text in enumerate(texts):
            ids = self._ids(text)
            for window in np.array_split(ids, -(-len(ids) // WINDOW_PIECES)) if ids else []:
                by_length[len(window)].append(
                    (owner, len(window) / len(ids), [START, *window, END])
                )
        for length, windows in by_length.items():
            step = max(1, BATCH_PIECES // length)
            for at in range(0, len(windows), step):
                yield tuple(map(np.array, zip(*windows[at : at + step], strict=True)))

    def _logits(self, ids: Ints) -> Floats:
        arrays = self._arrays
        with self._starting:
            self._session = self._session or open_session(arrays)
        embedded = arrays["embeddings"][ids] * arrays["embedding_scales"][ids, None]
        embedded += arrays["positions"][: ids.shape[1]]
        (pooled,) = self._session.run(None, {"embedded": embedded})
        return pooled.astype(np.float64) @ arrays["head"] + arrays["head_bias"]

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(text).ids

    @cached_property
    def _tokenizer(self) -> Any:
        """Byte-level BPE. It has no special tokens, so a typed `<s>` is read as text."""
        from tokenizers import Tokenizer, models, pre_tokenizers

        pieces, merges = (self._snapshot.json(self._part, role) for role in ("pieces", "merges"))
        try:
            ids = {piece: at for at, piece in enumerate(pieces)}
            if len(pieces) != len(self._arrays["embeddings"]):
                raise ValueError("a piece has no embedding")
            if not all(
                left in ids and right in ids and left + right in ids for left, right in merges
            ):
                raise ValueError("a merge has no piece")
            tokenizer = Tokenizer(models.BPE(ids, list(map(tuple, merges))))
        except (ValueError, TypeError) as error:
            raise self._damaged() from error
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
        return tokenizer

    def _damaged(self) -> DamagedModel:
        return self._snapshot.damaged(f"the files of the classifier {self._name!r} disagree")


def _normalized(text: str) -> str:
    """Undo what a keyboard or an editor does to a text, which the training texts seldom show."""
    text = INVISIBLE.sub("", text.encode(errors="ignore").decode()).translate(STRAIGHT_QUOTES)
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    return text.lower() if text.isupper() else text
