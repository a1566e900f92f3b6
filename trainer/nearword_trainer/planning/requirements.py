"""Scores that a new model must reach before it is published."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nearword import InvalidRequest, Model, TrainingFailed
from nearword.questions.evaluation import read_test


@dataclass(frozen=True)
class Requirement:
    """One `require`: the least `score` that a model must get on the test in `file`."""

    file: str
    score: float


def parse_requirement(text: str) -> Requirement:
    """Parse FILE=SCORE, and check that the file is a readable test."""
    file, _, written = text.rpartition("=")
    try:
        score = float(written)
    except ValueError:
        score = math.nan
    if not file or not -1 <= score <= 1:
        raise InvalidRequest(
            f"`require` is {text!r}; give FILE=SCORE with a score up to 1, such as pairs.tsv=0.6.",
            "require",
        )
    read_test(file)  # A bad file should fail now, not after the training.
    return Requirement(file, score)


def check_requirements(model: Model, requirements: Sequence[Requirement]) -> list[dict[str, Any]]:
    """Raise TrainingFailed if the model misses a score; else return them for the manifest."""
    reached = []
    for required in requirements:
        (result,) = model.evaluate([required.file]).results
        if result.score is None or result.score < required.score:
            score = "no score" if result.score is None else f"{result.score:.4f}"
            raise TrainingFailed(
                f"The new model gets {score} on {required.file} ({result.asked:,} questions asked, "
                f"{result.skipped:,} skipped), short of the required {required.score}. "
                "Nothing was published; check the corpus and the settings."
            )
        logging.getLogger("nearword").info("%s: %.4f", required.file, result.score)
        reached.append({"file": result.file, "score": result.score, "required": required.score})
    return reached
