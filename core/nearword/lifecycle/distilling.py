"""Distilling a transformer into static vectors, for its own pieces or another model's words."""

import logging
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
import regex
from annotated_types import Ge

from nearword.lifecycle.piece_vectors import piece_vectors
from nearword.model import Model, load
from nearword.parts.publishing import publishing, put_vectors
from nearword.questions.contextual.encoder import RemoteEncoder
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.child_process import Remote
from nearword.runtime.errors import InvalidRequest, abridged
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Out, Overwrite
from nearword.runtime.progress import Progress, Step
from nearword.runtime.progress_bar import in_notebook
from nearword.store.draft import Draft
from nearword.store.manifest import Origin
from nearword.text.tokenizer import Tokenizer
from nearword.vectors.index.build import IndexKind
from nearword.vectors.pieces import parse_tokenizer, piece_names, put_pieces

PIECE_ENCODER = "nearword.text_models.neural.pieces:PieceEncoder"
DEFAULT_LAYER = 1
BATCH_SIZE = 1_000
DIMENSIONS_PER_COMPONENT = 100
# The main directions of only a few words are their meanings, and must stay.
WORDS_PER_COMPONENT = 200
PHRASE_JOINER = regex.compile(r"(?<=[^_])_(?=[^_])")

log = logging.getLogger("nearword")


@operation
def distil(
    transformer: RemoteEncoder,
    vocabulary: Annotated[
        Model | None, "The model whose words to use. Default: the transformer's own word pieces."
    ] = None,
    out: Out | None = None,
    *,
    layer: Annotated[
        int | None,
        f"The layer to read. Default: {DEFAULT_LAYER}, or a sentence encoder's last for pieces.",
        Ge(0),
    ] = None,
    limit: Annotated[int | None, "Use only this many of the commonest words.", Ge(1)] = None,
    index: IndexKind = "auto",
    overwrite: Overwrite = False,
    progress: Progress = in_notebook,
) -> Model:
    """Write a model of static vectors from a transformer.

    Without `vocabulary`, it has the transformer's word pieces, and is meant for embedding texts.
    With it, each word is read alone. Its vector is the mean of its pieces' at `layer`, less what
    all the words' have in common. Words that the transformer cannot spell are left out.
    """
    if out is None:
        raise InvalidRequest("Give `out`, the model directory to write.", "out")
    if vocabulary is None and limit is not None:
        raise InvalidRequest("`limit` goes with `vocabulary` only. Leave it out.", "limit")
    with publishing(
        Path(out), "import", overwrite=overwrite, index=index, progress=progress
    ) as new:
        if vocabulary is None:
            _put_own_pieces(new.draft, transformer, layer, progress)
        else:
            _put_words(new.draft, transformer, vocabulary, limit, layer, progress)
    return load(out)


def _put_own_pieces(
    draft: Draft, transformer: RemoteEncoder, layer: int | None, progress: Progress
) -> None:
    remote = Remote(PIECE_ENCODER, transformer.source, purpose="The transformer")
    with closing(remote):
        definition, ids, fills_masks = remote.call("describe")
        # A masked language model's last layers serve its guesses, and say less about meaning.
        layer = DEFAULT_LAYER if layer is None and fills_masks else layer
        tokenizer = parse_tokenizer(definition.encode())
        names = piece_names(tokenizer, ids)
        vectors = piece_vectors(
            lambda texts: remote.call("states", texts.tolist(), layer),
            np.array(ids),
            names,
            progress,
        )
    settings = {"transformer": transformer.name, "layer": "last" if layer is None else layer}
    put_vectors(draft, Origin("imported", asdict(Tokenizer()), settings), names, vectors)
    put_pieces(draft, tokenizer, ids, {})


def _put_words(
    draft: Draft,
    transformer: RemoteEncoder,
    vocabulary: Model,
    limit: int | None,
    layer: int | None,
    progress: Progress,
) -> None:
    layer = DEFAULT_LAYER if layer is None else layer
    space, words = vocabulary.space, vocabulary.words(limit)
    rows, vectors = _encode_words(transformer, words, layer, progress)
    components = min(vectors.shape[1] // DIMENSIONS_PER_COMPONENT, len(rows) // WORDS_PER_COMPONENT)
    remove_common(vectors, components)
    settings = {
        "transformer": transformer.name,
        "layer": layer,
        "vocabulary": vocabulary.version,
        "limit": limit,
        "components_removed": components,
    }
    origin = Origin("imported", asdict(space.tokenizer), settings)
    counts = None if space.counts is None else space.counts[rows]
    put_vectors(draft, origin, [words[row] for row in rows], vectors, counts)


def remove_common(vectors: Floats, components: int) -> None:
    """Take out, in place, the mean and the first principal components, which swamp the cosines."""
    vectors -= vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    common = np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, vectors.shape[1] - components :]
    for start in range(0, len(vectors), BATCH_SIZE):
        chunk = vectors[start : start + BATCH_SIZE]
        chunk -= chunk @ common @ common.T


def _encode_words(
    transformer: RemoteEncoder, words: list[str], layer: int, progress: Progress
) -> tuple[Ints, Floats]:
    """The rows of the words that the transformer can tokenize, and their vectors."""
    encodable, filled = np.zeros(len(words), bool), 0
    vectors = np.empty((len(words), transformer.remote.call("width", layer)), np.float32)
    for start in range(0, len(words), BATCH_SIZE):
        progress(Step("Distilling", start, len(words)))
        chunk = [PHRASE_JOINER.sub(" ", word) for word in words[start : start + BATCH_SIZE]]
        encodable[start : start + len(chunk)], found = transformer.remote.call(
            "embed_words", chunk, layer
        )
        vectors[filled : filled + len(found)] = found
        filled += len(found)
    progress(Step("Distilling", len(words), len(words)))
    if filled < 2:
        raise InvalidRequest(
            f"{transformer.name} can spell {filled} of these {len(words):,} words, and a model "
            "needs two. Choose more words, or a transformer for their language.",
            "vocabulary",
        )
    if lost := [words[row] for row in np.flatnonzero(~encodable)]:
        log.warning(
            "Left out %s that the transformer cannot spell: %s", len(lost), abridged(lost, 10)
        )
    return np.flatnonzero(encodable), vectors[:filled]
