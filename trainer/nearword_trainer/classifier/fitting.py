"""Fitting the classifier over word vectors, and calibrating any classifier."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, islice

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidFile, TrainingFailed
from nearword.runtime.progress import Progress
from nearword.text_models.classifiers.classifier import (
    ARCHITECTURE,
    Calibration,
    WordVectorClassifier,
    log_softmax,
)
from nearword.text_models.classifiers.encoding import EncodedTexts, TermEncoder
from nearword.text_models.classifiers.labels import grades, log_odds, polarity
from nearword.text_models.classifiers.linear import LinearModel, pooling_matrix, tf_idf
from nearword.text_models.classifiers.recurrent import sigmoid
from nearword.vectors.space import Space
from nearword_trainer.classifier import naive_bayes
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
    """Train the BiLSTMs and the linear models, calibrate their mix on dev, and score it."""
    train = [example for example in dataset.train if example.terms]
    if not train:
        raise InvalidFile("The training texts hold no words. Check `data`.", "data")
    texts = [example.terms for example in train] + [text.terms for text in dataset.ungraded]
    encoder = make_encoder(space, texts, [text.terms for text in dataset.extra])
    sides = polarity(dataset.labels)
    training_set = TrainingSet(
        texts=encoder.encode(texts),
        targets=np.array([e.label for e in train] + [UNGRADED] * len(dataset.ungraded)),
        positive=np.array([0] * len(train) + [t.positive for t in dataset.ungraded], np.float32),
        sides=np.zeros(len(dataset.labels), np.int64) if sides is None else sides,
        term_count=len(encoder.terms),
    )
    dev = encoder.encode(example.terms for example in dataset.dev)

    def fit_linear_models(heartbeat: Callable[[], None]) -> Sequence[LinearModel]:
        regression = fit_linear(training_set, heartbeat)
        if not dataset.extra:
            return [regression]
        grams, ratios = naive_bayes.log_count_ratios(encoder, dataset.extra)
        return naive_bayes.over_shared_features(regression, grams, ratios, grades(dataset.labels))

    with threadpool_limits(1):
        recurrent, linears = train_ensemble(training_set, seed, progress, fit_linear_models)
        logits = np.stack([recurrent.logits(dev), *(model.logits(dev) for model in linears)])
    if not np.isfinite(logits).all():
        raise TrainingFailed("The classifier's training diverged. Try another `seed`.")
    mix, offset = calibrate(logits, np.array([example.label for example in dataset.dev]))
    linear = naive_bayes.weighted_sum(linears, mix[1:])
    calibration = Calibration(np.array([mix[0], 1]), offset)
    classifier = WordVectorClassifier(encoder, recurrent, linear, calibration)
    scores = {
        split: score(classifier.predict_terms(example.terms for example in held), held, dataset)
        for split, held in dataset.held_out.items()
    }
    return FittedClassifier(classifier.files(), {"architecture": ARCHITECTURE}, scores)


def make_encoder(
    space: Space, texts: Sequence[Sequence[str]], extra: Sequence[Sequence[str]] = ()
) -> TermEncoder:
    """Build the vocabulary, and standardise the commonest words' unit vectors by dimension."""
    ranked = dict.fromkeys(
        term
        for some, least in ((texts, 1), (extra, naive_bayes.MIN_COUNT))
        for term, count in Counter(chain.from_iterable(some)).most_common(MAX_TERMS)
        if count >= least
    )
    terms = {term: at for at, term in enumerate(islice(ranked, MAX_TERMS), 1)}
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
    grams, document_frequency = naive_bayes.document_frequencies(texts)
    kept = np.sort(np.argsort(-document_frequency, kind="stable")[:most])
    idf = 1 + np.log((1 + len(texts)) / (1 + document_frequency[kept]))
    return grams[kept], idf.astype(np.float32)
