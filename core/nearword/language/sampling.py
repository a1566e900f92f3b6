"""Drawing one token from a model's prediction."""

import numpy as np

from nearword.arrays import Floats


def draw(logits: Floats, temperature: float, random: np.random.Generator) -> int:
    """A sample of softmax(logits / temperature), by Gumbel's trick, which needs no division."""
    return int(np.argmax(logits + temperature * random.gumbel(size=len(logits))))
