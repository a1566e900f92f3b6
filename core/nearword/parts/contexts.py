"""The parts that tie a model's vectors to context words.

context      a softmax model's output vectors, a row for each word
dimensions   the context word that each dimension of a HAL model counts
"""

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Array, Floats
from nearword.runtime.errors import MissingPart

CONTEXT_VECTORS = "context"
DIMENSIONS = "dimensions"


def context_vectors(model: LoadedModel) -> Floats:
    """Open a softmax model's output vectors."""
    if not model.snapshot.has(CONTEXT_VECTORS):
        raise MissingPart(
            f"The model {model.name!r} gives no probabilities of contexts. "
            'Training with `algorithm="softmax"` makes one that does.'
        )
    outputs = model.snapshot.array(CONTEXT_VECTORS, "values")
    if outputs.shape != model.space.vectors.shape or outputs.dtype != np.float32:
        raise model.snapshot.damaged("its context vectors do not match its words")
    return outputs


def named_dimensions(model: LoadedModel) -> tuple[Array, Array]:
    """Open a HAL model's dimensions: each one's context row, and whether it follows the word."""
    if not model.snapshot.has(DIMENSIONS):
        raise MissingPart(
            f"The dimensions of {model.name} are not words. "
            'Training with `algorithm="hal"` makes a model whose dimensions are.'
        )
    contexts, after = (model.snapshot.array(DIMENSIONS, role) for role in ("contexts", "after"))
    fits = contexts.shape == after.shape == (model.space.dim,) and contexts.dtype.kind == "i"
    if not (fits and ((contexts >= 0) & (contexts < len(model))).all()):
        raise model.snapshot.damaged("its dimensions' names do not match its vectors")
    return contexts, after
