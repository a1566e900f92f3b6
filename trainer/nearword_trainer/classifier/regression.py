"""The two convex fits: the linear half of a classifier, and the calibration of any classifier."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from nearword.classifiers.classifier import Calibration, log_softmax
from nearword.classifiers.encoding import Encoded
from nearword.classifiers.linear import Linear, averaging, grams_in, tf_idf
from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.classifier.lesson import Lesson

MOST_GRAMS, MOST_WEIGHTS = 300_000, 2_000_000
LOGITS_AT_ONCE = 8_000_000
# The variance of the weights' prior: C, in scikit-learn's terms.
LOOSENESS = 10.0
VECTOR_SCALE = 0.05
ITERATIONS = 60
# How firmly calibration holds to an even mix and no offsets, which tells with little dev data.
MIX_FIRMNESS, OFFSET_FIRMNESS = 2.0, 4.0


def fit_linear(lesson: Lesson, heartbeat: Callable[[], None]) -> Linear:
    """Logistic regression. `heartbeat` is called often, so that the caller can show progress."""
    texts = lesson.texts
    grams, idf = _common_grams(texts, min(MOST_GRAMS, MOST_WEIGHTS // lesson.labels))
    counted, summed = tf_idf(texts, grams, idf), averaging(texts)
    step = LOGITS_AT_ONCE // lesson.labels
    blocks = [
        (counted[at : at + step], summed[at : at + step], lesson.answers[at : at + step])
        for at in range(0, len(texts), step)
    ]
    vectors = texts.vectors * np.float32(VECTOR_SCALE)
    cuts = [len(grams), len(grams) + vectors.shape[1]]

    def unpacked(flat: Floats) -> list[Floats]:
        return np.split(flat.reshape(-1, lesson.labels).astype(np.float32), cuts)

    def objective(flat: Floats) -> tuple[float, Floats]:
        by_gram, by_vector, bias = unpacked(flat)
        by_term = vectors @ by_vector
        total, gradient = float(flat @ flat) / (2 * LOOSENESS), flat / LOOSENESS
        for counts, sums, answers in blocks:
            heartbeat()
            loss, errors = _cross_entropy(counts @ by_gram + sums @ by_term + bias, answers)
            slopes = [counts.T @ errors, vectors.T @ (sums.T @ errors), errors.sum(axis=0)]
            total, gradient = total + loss, gradient + np.vstack(slopes).ravel()
        return total, gradient

    start = np.zeros((cuts[1] + 1) * lesson.labels)
    options = {"maxiter": ITERATIONS, "maxcor": 5}
    by_gram, by_vector, bias = unpacked(
        minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
    )
    return Linear(grams, idf, by_gram, by_vector * np.float32(VECTOR_SCALE), bias[0])


def calibrate(logits: Floats, answers: Ints) -> Calibration:
    """The likeliest offsets, and weights of the sources, which are also their temperatures."""
    sources, _, labels = logits.shape
    prior = np.array([1 / sources] * sources + [0.0] * labels)
    firmness = np.array([MIX_FIRMNESS] * sources + [OFFSET_FIRMNESS] * labels)

    def objective(flat: Floats) -> tuple[float, Floats]:
        mix, offset = np.split(flat, [sources])
        loss, errors = _cross_entropy(np.tensordot(mix, logits, 1) + offset, answers)
        slopes = np.append(np.tensordot(logits, errors, 2), errors.sum(axis=0))
        return loss + firmness @ (flat - prior) ** 2 / 2, slopes + firmness * (flat - prior)

    bounds = [(0, None)] * sources + [(None, None)] * labels
    best = minimize(objective, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(*np.split(best, [sources]))


def _cross_entropy(logits: Floats, answers: Ints) -> tuple[float, Floats]:
    """Summed over the texts, and its gradient in the logits."""
    logs, right = log_softmax(logits), (np.arange(len(answers)), answers)
    errors = np.exp(logs)
    errors[right] -= 1
    return -float(logs[right].sum(dtype=np.float64)), errors


def _common_grams(texts: Encoded, most: int) -> tuple[Ints, Floats]:
    """The grams found in the most texts, sorted by key, with their inverse document frequency."""
    rows, keys = grams_in(texts)
    grams, columns = np.unique(keys, return_inverse=True)
    spread = np.bincount(np.unique(columns * len(texts) + rows) // len(texts))
    kept = np.sort(np.argsort(-spread, kind="stable")[:most])
    return grams[kept], (1 + np.log((1 + len(texts)) / (1 + spread[kept]))).astype(np.float32)
