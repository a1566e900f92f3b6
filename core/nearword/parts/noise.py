"""How far a model's cosines would move in another corpus, judged from as little as one replicate.

A replicate is turned to lie over the model, which leaves each word a residual. One residual says
little about its size, so sizes are pooled among equally well attested words. Flipping the signs of
residuals along the model's main axes, alike for all words, gives as many draws of the error as are
wanted, in which words that erred together still do. The draws are then scaled to match how far the
cosines of some thousands of pairs really moved. docs/calibration.md has the coverage.
"""

from collections.abc import Sequence

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.parts.replicates import effective_documents, has_vector, replicates_of
from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.cancellation import check_cancelled
from nearword.stats.intervals import COSINE_BOUNDS, Interval, t_interval
from nearword.stats.pooling import MIN_SQUARE, VarianceTrend
from nearword.vectors.space import Space, normalised

DRAWS = 128
SAMPLED_WORDS = 6_000
# Words are sampled by their count to this power, so that common ones are well represented.
SAMPLING_POWER = 0.7
# A sampled word is paired with its nearest among this many others.
BLOCK = 1_000
# A word's pooled size weighs as much as this many of its own residuals.
POOLED_WEIGHT = 3
# The squared residual of a word that a replicate never saw: that of two unrelated unit vectors.
UNSEEN = 2.0
# The rest were chosen with benchmarks/calibration.py. The gap between two models holds the noise
# of both, so only part of its variance is the model's: half as much for a widespread word.
OWN_SHARE, WIDESPREAD_DOCUMENTS = 0.95, 30
FREEDOM_PER_REPLICATE = 20


def noise_of(model: LoadedModel) -> "Noise | None":
    """The model's noise, or None if it has no replicate to measure it by."""
    return model.opened(_measure)


def pair_intervals(
    model: LoadedModel, row: int, others: Sequence[int], scores: Sequence[float]
) -> list[Interval | None]:
    """The intervals around one word's cosines with other words."""
    if (noise := noise_of(model)) is None:
        return [None] * len(others)
    errors = noise.pair_errors(np.full(len(others), row), np.array(others, np.int64))
    return noise.intervals(scores, errors, COSINE_BOUNDS)


class Noise:
    """Draws of the errors in a model's cosines. Each array of errors has a row for each draw."""

    def __init__(self, space: Space, replicates: list[Space], documents: Floats) -> None:
        self._space, self._replicates, self._documents = space, replicates, documents.clip(min=1)
        random = np.random.default_rng(0)
        shape = (len(replicates), -(-DRAWS // len(replicates)), space.dim)
        self._signs = random.choice(np.array([-1, 1], np.float32), shape)
        sample, places = np.unique(_sample_words(space, random), return_inverse=True)
        units = space.unit(sample)
        self._axes = np.linalg.eigh(units.T @ units)[1]
        self._rotations = [
            _rotation(other.unit(sample), units @ self._axes) for other in replicates
        ]
        pooled = sample[trained] if (trained := self._trained(sample)).any() else sample
        own_sizes = self._residuals(pooled)[1].mean(axis=0)
        self._size_trend = VarianceTrend.fit(self._attestation(pooled), own_sizes)
        self._fit_pairs(sample, units, places)

    def pair_errors(self, first: Ints, second: Ints) -> Floats:
        """The errors in the cosine of each word of `first` with its partner in `second`."""
        a, b = self._space.unit(first), self._space.unit(second)
        terms = self._terms(first, b) + self._terms(second, a)
        unusual = np.einsum("ij,ij->i", a, b) - self._usual_cosine
        sizes = self._pooled_size(first) + self._pooled_size(second)
        documents = 2 / (1 / self._documents[first] + 1 / self._documents[second])
        return self._flipped(terms) * self._scale(unusual, sizes, documents)

    def direction_errors(
        self, rows: Ints, direction: Floats, shifts: Floats, defining: Ints
    ) -> Floats:
        """The errors in words' products with a `direction`, which moves by `shifts` in the draws.

        The direction is made from the words in `defining`.
        """
        units = self._space.unit(rows)
        errors = self._flipped(self._terms(rows, direction)) + shifts @ units.T
        sizes = self._pooled_size(rows) + self._pooled_size(defining).mean()
        documents = 2 / (1 / self._documents[rows] + (1 / self._documents[defining]).mean())
        return errors * self._scale(units @ normalised(direction), sizes, documents)

    def shifts(self, rows: Ints) -> Floats:
        """How each word's unit vector moves in each draw, before any scaling."""
        units = self._space.unit(rows)
        flipped = self._signs[:, :, None] * self._moderated(rows)[:, None]
        moves = (flipped.reshape(-1, len(self._axes)) @ self._axes.T).reshape(-1, *units.shape)
        return moves - np.einsum("kij,ij->ki", moves, units)[..., None] * units

    def intervals(
        self, scores: Sequence[float], errors: Floats, bounds: tuple[float, float]
    ) -> list[Interval | None]:
        """An interval around each score, from its column of `errors`."""
        spreads = errors.std(axis=0).tolist()
        return [self.interval(*pair, bounds) for pair in zip(scores, spreads, strict=True)]

    def interval(self, score: float, spread: float, bounds: tuple[float, float]) -> Interval | None:
        """The interval around a score whose errors have the standard deviation `spread`."""
        count = len(self._replicates)
        return t_interval(score, spread, FREEDOM_PER_REPLICATE * count, bounds, count)

    def _fit_pairs(self, sample: Ints, units: Floats, words: Ints) -> None:
        """Fit how far pairs' cosines really moved, relative to how far the draws move them.

        Each of `words`, a place in `sample`, is paired with a random word and with a related one.
        """
        first = np.tile(words, 2)
        second = np.concatenate([np.roll(words, 1), _nearest(units, words)])
        cosines = np.einsum("ij,ij->i", units[first], units[second])
        distinct = first != second
        usual = cosines[: len(words)][distinct[: len(words)]]
        self._usual_cosine, self._usual_spread = float(usual.mean()), max(float(usual.std()), 0.01)
        moved, seen = np.zeros((2, len(first)))
        for replicate in self._replicates:
            others = replicate.unit(sample)
            both = has_vector(replicate, sample[first]) & has_vector(replicate, sample[second])
            moved += both * (cosines - np.einsum("ij,ij->i", others[first], others[second])) ** 2
            seen += both
        residuals, turned = self._moderated(sample), units @ self._axes
        a, b, along = turned[first], turned[second], cosines[:, None]
        drawn = sum(
            np.square(each[first] * (b - along * a) + each[second] * (a - along * b)).sum(axis=1)
            for each in residuals
        ) / len(residuals)
        ratios = moved / seen.clip(min=1) / (drawn + MIN_SQUARE)
        sizes = self._pooled_size(sample)
        pairs = np.array([abs(cosines - self._usual_cosine), sizes[first] + sizes[second]])
        if (known := distinct & (seen > 0) & (drawn > 0)).any():
            pairs, ratios = pairs[:, known], ratios[known]
        self._fitted_range = pairs.min(axis=1), pairs.max(axis=1)
        self._pair_trend = VarianceTrend.fit(self._pair_features(*pairs), ratios)

    def _scale(self, unusual: Floats, sizes: Floats, documents: Floats) -> Floats:
        ratios = self._pair_trend(self._pair_features(unusual, sizes))
        return np.sqrt(ratios * OWN_SHARE * (1 + 1 / (1 + documents / WIDESPREAD_DOCUMENTS)) / 2)

    def _pair_features(self, unusual: Floats, sizes: Floats) -> Floats:
        """An unusual cosine is often partly luck, and the more so the noisier the words are."""
        unusual, sizes = np.column_stack([abs(unusual), sizes]).clip(*self._fitted_range).T
        far, noisy = np.log1p((unusual / (1.5 * self._usual_spread)) ** 2), np.log(sizes)
        return np.column_stack([far, far**2, noisy, noisy**2, noisy * far, noisy * far**2])

    def _attestation(self, rows: Ints) -> Floats:
        counts, documents = _counts(self._space)[rows].clip(min=1), self._documents[rows]
        return np.column_stack([np.log(counts), np.log(documents), 1 / documents])

    def _pooled_size(self, rows: Ints) -> Floats:
        return self._size_trend(self._attestation(rows)).clip(max=UNSEEN)

    def _residuals(self, rows: Ints) -> tuple[Floats, Floats]:
        """For each replicate, the direction of each word's residual, and its squared length."""
        check_cancelled()
        units = self._space.unit(rows) @ self._axes
        turned = zip(self._replicates, self._rotations, strict=True)
        others = np.array([replicate.unit(rows) @ rotation for replicate, rotation in turned])
        seen = others.any(axis=2)
        sizes = np.where(seen, np.square(others - units).sum(axis=2), UNSEEN)
        # Any direction unrelated to the word's own serves for one that was never seen.
        others = np.where(np.expand_dims(seen, -1), others, units * self._signs[:, :1])
        return normalised(others - (others * units).sum(axis=2, keepdims=True) * units), sizes

    def _moderated(self, rows: Ints) -> Floats:
        """The residuals, with lengths between their own and the pooled one."""
        directions, sizes = self._residuals(rows)
        total = sizes.sum(axis=0) + POOLED_WEIGHT * self._pooled_size(rows)
        moderated = total / (len(sizes) + POOLED_WEIGHT) * self._trained(rows)
        return directions * np.sqrt(moderated, dtype=np.float32)[:, None]

    def _trained(self, rows: Ints) -> Mask:
        """False for a word that kept its vector from the model of `init`, and so has no error."""
        return (self._space.vectors[rows] != self._replicates[0].vectors[rows]).any(axis=1)

    def _terms(self, rows: Ints, partners: Floats) -> Floats:
        """What each main axis adds to the error in words' products with fixed `partners`."""
        units = self._space.unit(rows)
        across = partners - (units * partners).sum(axis=1, keepdims=True) * units
        return self._moderated(rows) * (across @ self._axes)

    def _flipped(self, terms: Floats) -> Floats:
        return np.concatenate(self._signs @ terms.transpose(0, 2, 1))


def without_noise(scores: Floats, errors: Floats) -> Floats:
    """The scores, shrunk so that adding the errors gives them their present size again.

    A summary that is not linear, such as a mean absolute score, would else count its noise twice.
    """
    noise_share = errors.var(axis=0).mean() / max(float(np.square(scores).mean()), MIN_SQUARE)
    return scores * np.sqrt(max(0.0, 1 - noise_share))


def _measure(model: LoadedModel) -> Noise | None:
    replicates = [r for r in replicates_of(model) if np.count_nonzero(r.norms) > 1]
    if not replicates or np.count_nonzero(model.space.norms * _counts(model.space)) < 2:
        return None
    return Noise(model.space, replicates, effective_documents(model))


def _counts(space: Space) -> Ints:
    return np.broadcast_to(1, len(space)) if space.counts is None else space.counts


def _sample_words(space: Space, random: np.random.Generator) -> Ints:
    """Some trained words, drawn with replacement."""
    weights = _counts(space) ** SAMPLING_POWER * (space.norms > 0)
    return random.choice(len(space), SAMPLED_WORDS, p=weights / weights.sum())


def _rotation(source: Floats, target: Floats) -> Floats:
    """The orthogonal map that takes the rows of `source` closest to those of `target`."""
    left, _, right = np.linalg.svd(source.T @ target)
    return left @ right


def _nearest(units: Floats, words: Ints) -> Ints:
    """For each of `words`, a row of `units`, the nearest other one in its block."""
    nearest = []
    for block in words.reshape(-1, BLOCK):
        cosines = np.where(block[:, None] == block, -np.inf, units[block] @ units[block].T)
        nearest.append(block[cosines.argmax(axis=1)])
    return np.concatenate(nearest)
