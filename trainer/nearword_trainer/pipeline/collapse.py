"""Checking that trained vectors have not collapsed into one direction."""

import logging
import math

import numpy as np

from nearword.runtime.arrays import Floats
from nearword.vectors.space import normalised
from nearword_trainer.planning.plan import Plan

COLLAPSED = 0.8
SAMPLED_WORDS = 2000
ITERATIONS = 20


def main_axis_share(vectors: Floats) -> float:
    """The mean squared cosine of the words with the axis that fits them best.

    It is 1 / dim for vectors that spread evenly, and 1 for vectors on one line. Unlike the mean
    cosine, it still sees a collapse after centring.
    """
    units = normalised(vectors[:: math.ceil(len(vectors) / SAMPLED_WORDS)])
    axis: Floats = np.random.default_rng(0).standard_normal(len(units), np.float32) @ units
    for _ in range(ITERATIONS):
        axis = normalised(units @ axis @ units)
    return float(np.square(units @ axis).sum() / max(1, units.any(axis=1).sum()))


def warn_of_collapse(vectors: Floats, plan: Plan) -> None:
    """Warn if one direction holds nearly all of the vectors, and say what would help."""
    if min(vectors.shape) <= 2 or (share := main_axis_share(vectors)) < COLLAPSED:
        return
    if plan.textbook:
        remedy = "Leave out `textbook`"
    elif "epochs" in plan.settings:
        remedy = f"Give more `epochs` than {plan.settings['epochs']}"
    else:
        remedy = 'Try `algorithm="sgns"`'
    logging.getLogger("nearword").warning(
        f"The vectors have collapsed: {share:.0%} of their spread lies in one direction, so every "
        f"neighbour scores near 1 and means little. {remedy}, or add text."
    )
