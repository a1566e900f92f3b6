"""Checks of the parts that some algorithms add, too slow for every load."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from nearword.queries.contexts import PART as CONTEXT
from nearword.queries.contexts import context_vectors
from nearword.queries.explain import PART as DIMENSIONS
from nearword.queries.explain import named_dimensions

if TYPE_CHECKING:
    from nearword.model import Model


def check_optional_parts(model: Model) -> None:
    snapshot, space = model.snapshot, model.space
    space.phrases  # noqa: B018
    if snapshot.has(DIMENSIONS):
        named_dimensions(model)
    matrices = [context_vectors(model)] if snapshot.has(CONTEXT) else []
    matrices += [space.subwords.values] if space.subwords else []
    if not np.isfinite([[m.min(initial=0), m.max(initial=0)] for m in matrices]).all():
        raise snapshot.damaged("its n-grams' or contexts' vectors are not all finite")
