"""Fitting the classifier over word vectors, and calibrating any classifier."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from nearword.classifiers.classifier import (
    ARCHITECTURE,
    Calibration,
    WordVectorClassifier,
    component_logits,
    log_softmax,
)
from nearword.classifiers.encoding import EncodedTexts, TermEncoder
from nearword.classifiers.familiarity import Familiarity, evenly_spaced
from nearword.classifiers.labels import log_odds, polarity
from nearword.classifiers.linear import LinearModel, ngram_keys, pooling_matrix, tf_idf, topics_of
from nearword.classifiers.recurrent import sigmoid
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidFile, TrainingFailed
from nearword.runtime.progress import Progress
from nearword.vectors.space import Space
from nearword_trainer.classifier.dataset import UNGRADED, LabelledDataset, TrainingSet
from nearword_trainer.classifier.ensemble import train_ensemble
from nearword_trainer.classifier.scores import FittedClassifier, score

MAX_TERMS = 50_000
# The commonest words, whose vectors set the standardisation.
STANDARDISING_WORDS = 20_000
MAX_NGRAMS, MAX_WEIGHTS = 300_000, 2_000_000
BATCH_LOGITS = 8_000_000
# The variance of the weights' prior: C, in scikit-learn's terms.
PRIOR_VARIANCE = 10.0
VECTOR_SCALE = 0.05
ITERATIONS = 60
# L2 penalties that pull calibration to an even mix and no offsets, for when dev is small.
MIX_PENALTY, OFFSET_PENALTY = 2.0, 4.0


def fit(space: Space, dataset: LabelledDataset, seed: int, progress: Progress) -> FittedClassifier:
    """Train the BiLSTMs and the linear model, calibrate their mix on dev, and score it."""
    train = [example for example in dataset.train if example.terms]
    if not train:
        raise InvalidFile("The training texts hold no words. Check --data.", "data")
    texts = [example.terms for example in train] + [text.terms for text in dataset.leaning]
    encoder, sides = make_encoder(space, texts), polarity(dataset.labels)
    training_set = TrainingSet(
        texts=encoder.encode(texts),
        targets=np.array([e.label for e in train] + [UNGRADED] * len(dataset.leaning)),
        positive=np.array([0] * len(train) + [t.positive for t in dataset.leaning], np.float32),
        sides=np.zeros(len(dataset.labels), np.int64) if sides is None else sides,
        term_count=len(encoder.terms),
    )
    dev = encoder.encode(example.terms for example in dataset.dev)
    with threadpool_limits(1):
        recurrent, linear = train_ensemble(
            training_set, seed, progress, partial(fit_linear, training_set)
        )
        logits = component_logits(recurrent, linear, dev)
    if not np.isfinite(logits).all():
        raise TrainingFailed("The classifier's training diverged. Try another --seed.")
    calibration = calibrate(logits, np.array([example.label for example in dataset.dev]))
    familiarity = Familiarity.fit(topics_of(encoder.encode(evenly_spaced(texts))), topics_of(dev))
    classifier = WordVectorClassifier(encoder, recurrent, linear, calibration, familiarity)
    scores = {
        split: score(classifier.predict_terms(example.terms for example in held), held, dataset)
        for split, held in dataset.held_out.items()
    }
    return FittedClassifier(classifier.files(), {"architecture": ARCHITECTURE}, scores)


def make_encoder(space: Space, texts: Sequence[Sequence[str]]) -> TermEncoder:
    """Build the vocabulary, and standardise the commonest words' unit vectors by dimension."""
    counts = Counter(term for terms in texts for term in terms)
    terms = {term: at for at, (term, _) in enumerate(counts.most_common(MAX_TERMS), 1)}
    common = space.unit(slice(STANDARDISING_WORDS))
    spread = np.maximum(common.std(axis=0), np.float32(0.01 / space.dim**0.5))
    return TermEncoder(space, terms, common.mean(axis=0), 1 / spread)


def fit_linear(training_set: TrainingSet, heartbeat: Callable[[], None]) -> LinearModel:
    """Fit the logistic regression by L-BFGS. `heartbeat` is called often, to show progress."""
    texts = training_set.texts
    grams, idf = _common_ngrams(texts, min(MAX_NGRAMS, MAX_WEIGHTS // training_set.label_count))
    features, pooling = tf_idf(texts, grams, idf), pooling_matrix(texts)
    step = BATCH_LOGITS // training_set.label_count
    slices = (slice(at, at + step) for at in range(0, len(texts), step))
    blocks = [(features[rows], pooling[rows], rows) for rows in slices]
    vectors = texts.vectors * np.float32(VECTOR_SCALE)
    cuts = [len(grams), len(grams) + vectors.shape[1]]

    def unpacked(flat: Floats) -> list[Floats]:
        return np.split(flat.reshape(-1, training_set.label_count).astype(np.float32), cuts)

    def objective(flat: Floats) -> tuple[float, Floats]:
        by_gram, by_vector, bias = unpacked(flat)
        by_term = vectors @ by_vector
        total, gradient = float(flat @ flat) / (2 * PRIOR_VARIANCE), flat / PRIOR_VARIANCE
        for counts, sums, rows in blocks:
            heartbeat()
            loss, errors = _loss(counts @ by_gram + sums @ by_term + bias, training_set, rows)
            gradients = [counts.T @ errors, vectors.T @ (sums.T @ errors), errors.sum(axis=0)]
            total, gradient = total + loss, gradient + np.vstack(gradients).ravel()
        return total, gradient

    start = np.zeros((cuts[1] + 1) * training_set.label_count)
    options = {"maxiter": ITERATIONS, "maxcor": 5}
    by_gram, by_vector, bias = unpacked(
        minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
    )
    return LinearModel(grams, idf, by_gram, by_vector * np.float32(VECTOR_SCALE), bias[0])


def calibrate(logits: Floats, targets: Ints) -> Calibration:
    """Fit the labels' offsets, and the components' weights, which are also their temperatures."""
    components, _, labels = logits.shape
    prior = np.array([1 / components] * components + [0.0] * labels)
    penalty = np.array([MIX_PENALTY] * components + [OFFSET_PENALTY] * labels)

    def objective(flat: Floats) -> tuple[float, Floats]:
        mix, offset = np.split(flat, [components])
        loss, errors = _cross_entropy(np.tensordot(mix, logits, 1) + offset, targets)
        gradients = np.append(np.tensordot(logits, errors, 2), errors.sum(axis=0))
        return loss + penalty @ (flat - prior) ** 2 / 2, gradients + penalty * (flat - prior)

    bounds = [(0, None)] * components + [(None, None)] * labels
    best = minimize(objective, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(*np.split(best, [components]))


def _loss(logits: Floats, training_set: TrainingSet, rows: slice) -> tuple[float, Floats]:
    """The loss summed over some training texts, and its gradient in their logits."""
    targets, errors = training_set.targets[rows], np.empty_like(logits)
    graded = targets != UNGRADED
    loss, errors[graded] = _cross_entropy(logits[graded], targets[graded])
    if graded.all():
        return loss, errors
    positive = training_set.positive[rows][~graded]
    more, errors[~graded] = _side_cross_entropy(logits[~graded], positive, training_set.sides)
    return loss + more, errors


def _side_cross_entropy(logits: Floats, positive: Floats, sides: Ints) -> tuple[float, Floats]:
    """The same for the odds of the positive labels against the negative, whichever their grade."""
    odds, errors = log_odds(logits, sides), np.zeros_like(logits)
    for side in (1, -1):
        shares = np.exp(log_softmax(logits[:, sides == side]))
        errors[:, sides == side] = side * (sigmoid(odds) - positive)[:, None] * shares
    return float((np.logaddexp(0, odds) - positive * odds).sum(dtype=np.float64)), errors


def _cross_entropy(logits: Floats, targets: Ints) -> tuple[float, Floats]:
    """The cross-entropy summed over the texts, and its gradient in the logits."""
    log_probs, correct = log_softmax(logits), (np.arange(len(targets)), targets)
    errors = np.exp(log_probs)
    errors[correct] -= 1
    return -float(log_probs[correct].sum(dtype=np.float64)), errors


def _common_ngrams(texts: EncodedTexts, most: int) -> tuple[Ints, Floats]:
    """The n-grams found in the most texts, sorted by key, and their inverse document frequency."""
    rows, keys = ngram_keys(texts)
    grams, columns = np.unique(keys, return_inverse=True)
    document_frequency = np.bincount(np.unique(columns * len(texts) + rows) // len(texts))
    kept = np.sort(np.argsort(-document_frequency, kind="stable")[:most])
    idf = 1 + np.log((1 + len(texts)) / (1 + document_frequency[kept]))
    return grams[kept], idf.astype(np.float32)
