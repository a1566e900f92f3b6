"""From a dataset to a calibrated classifier."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from nearword.classifiers.classifier import ARCHITECTURE, Classifier, halves
from nearword.classifiers.encoding import Encoder
from nearword.runtime.errors import InvalidFile, TrainingFailed
from nearword.runtime.progress import Progress
from nearword.vectors.space import Space
from nearword_trainer.classifier.dataset import Dataset, Example
from nearword_trainer.classifier.ensemble import train_ensemble
from nearword_trainer.classifier.lesson import Lesson
from nearword_trainer.classifier.negation import negated
from nearword_trainer.classifier.regression import calibrate, fit_linear
from nearword_trainer.classifier.scores import Learnt, score

MOST_TERMS = 50_000
SCALED_BY = 20_000


def fit(space: Space, dataset: Dataset, seed: int, progress: Progress) -> Learnt:
    train = [example for example in dataset.train if example.terms]
    if not train:
        raise InvalidFile("The training texts hold no words. Check --data.", "data")
    train += negated(dataset)
    encoder = make_encoder(space, train)
    lesson = Lesson(
        texts=encoder.encode(example.terms for example in train),
        answers=np.array([example.label for example in train]),
        terms=len(encoder.terms),
        labels=len(dataset.labels),
    )
    with threadpool_limits(1):
        recurrent, linear = train_ensemble(lesson, seed, progress, partial(fit_linear, lesson))
        logits = halves(recurrent, linear, encoder.encode(e.terms for e in dataset.dev))
    if not np.isfinite(logits).all():
        raise TrainingFailed("The classifier's training diverged. Try another --seed.")
    calibration = calibrate(logits, np.array([example.label for example in dataset.dev]))
    classifier = Classifier(encoder, recurrent, linear, calibration)
    scores = {
        split: score(classifier.judge(example.terms for example in held), held, dataset)
        for split, held in dataset.held_out.items()
    }
    return Learnt(classifier.files(), {"architecture": ARCHITECTURE}, scores)


def make_encoder(space: Space, examples: Sequence[Example]) -> Encoder:
    """The commonest words' unit vectors get a mean of 0 and a variance of 1 in each dimension."""
    counts = Counter(term for example in examples for term in example.terms)
    terms = {term: at for at, (term, _) in enumerate(counts.most_common(MOST_TERMS), 1)}
    common = space.unit(slice(SCALED_BY))
    spread = np.maximum(common.std(axis=0), np.float32(0.01 / space.dim**0.5))
    return Encoder(space, terms, common.mean(axis=0), 1 / spread)
