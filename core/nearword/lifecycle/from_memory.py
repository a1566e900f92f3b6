"""Making a model of vectors that are in memory: a matrix, or gensim's `KeyedVectors`."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge

from nearword.formats.gensim import corpus_counts
from nearword.model import Model, load
from nearword.parts.gensim_state import GensimState
from nearword.parts.publishing import publishing, put_vectors
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Out, Overwrite
from nearword.runtime.progress import Progress
from nearword.runtime.progress_bar import in_notebook
from nearword.store.draft import Draft
from nearword.store.manifest import Origin
from nearword.store.temporary import temporary_model_directory
from nearword.text.tokenizer import Tokenizer
from nearword.vectors.index.build import IndexKind

OptionalOut = Annotated[Out | None, "The model directory to write. Without it, a temporary one."]


@operation
def from_vectors(
    words: Annotated[Sequence[str | int], "Distinct words. Without `counts`, the commonest first."],
    matrix: Annotated[Any, "An array, a DataFrame or lists, with a row of numbers for each word."],
    out: OptionalOut = None,
    *,
    counts: Annotated[
        Sequence[Annotated[int, Ge(1)]] | None, "How often each word occurs, which sorts them."
    ] = None,
    index: IndexKind = "auto",
    overwrite: Overwrite = False,
    progress: Progress = in_notebook,
) -> Model:
    """Make a model of a matrix that has a row for each word.

    Example:
        >>> pets = nearword.from_vectors(["cat", "dog"], [[1, 0], [1, 1]], counts=[3, 8])
        >>> pets.words()
        ['dog', 'cat']
    """
    directory = temporary_model_directory() if out is None else Path(out)
    with publishing(
        directory, "from_vectors", overwrite=overwrite, index=index, progress=progress
    ) as new:
        put_arrays(new.draft, origin_in_memory(), words, matrix, counts)
    return load(directory)


@operation
def from_gensim(
    kv: Annotated[Any, "gensim 4's `KeyedVectors`, or a model that has them, such as `Word2Vec`."],
    out: OptionalOut = None,
    *,
    index: IndexKind = "auto",
    overwrite: Overwrite = False,
    progress: Progress = in_notebook,
) -> Model:
    """Make a model of gensim's words, vectors and counts, and of what a `Word2Vec` trains on from.

    Example:
        >>> from gensim.models import KeyedVectors
        >>> kv = KeyedVectors(2)
        >>> kv.add_vectors(["cat", "dog"], [[1, 0], [1, 1]])
        >>> nearword.from_gensim(kv).words()
        ['cat', 'dog']
    """
    whole, kv = kv, getattr(kv, "wv", kv)
    if not (hasattr(kv, "index_to_key") and hasattr(kv, "vectors")):
        raise InvalidRequest(
            f"kv is a {type(kv).__name__}; give gensim 4's KeyedVectors. "
            "For a file, use nearword.import_vectors.",
            "kv",
        )
    if getattr(kv, "bucket", 0):
        logging.getLogger("nearword").warning(
            "fastText's n-grams were left out, so unseen words have no vectors. To keep them, "
            "write the model with gensim's save_facebook_model and import that file."
        )
    directory = temporary_model_directory() if out is None else Path(out)
    with publishing(
        directory, "from_gensim", overwrite=overwrite, index=index, progress=progress
    ) as new:
        keys = kv.index_to_key
        order = put_arrays(new.draft, origin_in_memory(), keys, kv.vectors, corpus_counts(kv))
        if np.shape(outputs := getattr(whole, "syn1neg", np.empty(0))) == kv.vectors.shape:
            settings = {name: v for name, v in vars(whole).items() if isinstance(v, int | float)}
            rows, integers = np.argsort(order), np.array([not isinstance(k, str) for k in keys])
            locks, counts = kv.vectors_lockf, {"count": kv.expandos["count"]}
            GensimState(rows, integers, locks, counts, "float32", outputs, settings).put(new.draft)
    return load(directory)


def origin_in_memory() -> Origin:
    """The origin of vectors that came as arrays."""
    return Origin("imported", asdict(Tokenizer()), {"format": "array"})


def put_arrays(
    draft: Draft, origin: Origin, words: Iterable[Any], matrix: Any, counts: Iterable[int] | None
) -> Ints:
    """Check a user's words, matrix and counts, and stage them as the `vectors` part.

    Returns, for each stored row, the place at which its word was given.
    """
    spellings = _spellings(words)
    vectors = _vectors(matrix, spellings)
    if counts is None:
        put_vectors(draft, origin, spellings, vectors)
        return np.arange(len(spellings))
    counted = np.fromiter(counts, np.int64)
    if len(counted) != len(spellings):
        raise InvalidRequest(f"counts has {len(counted):,} items; give one a word.", "counts")
    order = np.argsort(-counted, kind="stable")
    if (np.diff(counted) > 0).any():
        spellings, vectors = [spellings[at] for at in order.tolist()], vectors[order]
    put_vectors(draft, origin, spellings, vectors, counted[order])
    return order


def _spellings(words: Iterable[Any]) -> list[str]:
    spellings = list(map(str, words))
    if not spellings:
        raise InvalidRequest("There are no words. A model needs at least one.", "words")
    if len(set(spellings)) < len(spellings):
        word, times = Counter(spellings).most_common(1)[0]
        raise InvalidRequest(f"{word!r:.80} is among the words {times} times. Keep one.", "words")
    try:
        "".join(spellings).encode()
    except UnicodeEncodeError as error:
        raise InvalidRequest(
            f"A word holds {error.object[error.start]!r}, which is not a character. "
            "Decode the words with their right encoding.",
            "words",
        ) from None
    return spellings


def _vectors(matrix: Any, words: list[str]) -> Floats:
    try:
        # A column of vectors, as pandas holds embeddings, is an array of arrays.
        values = np.asarray(matrix)
        values = np.array(values.tolist()) if values.dtype == object else values
        with np.errstate(over="ignore"):
            vectors = values.astype(np.float32, casting="same_kind", copy=False)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InvalidRequest(
            f"matrix is not a dense array of numbers, with rows of one length ({error!s:.200}).",
            "matrix",
        ) from None
    if vectors.ndim != 2 or len(vectors) != len(words) or not vectors.size:
        raise InvalidRequest(
            f"matrix has the shape {vectors.shape}, and there are {len(words):,} words. "
            "Give one row of numbers for each word.",
            "matrix",
        )
    finite = np.isfinite(vectors.min(axis=1)) & np.isfinite(vectors.max(axis=1))
    if not finite.all():
        raise InvalidRequest(
            f"The vector of {words[finite.argmin()]!r:.80} holds a NaN or a value too large for "
            "float32. Mend or remove it.",
            "matrix",
        )
    return vectors
