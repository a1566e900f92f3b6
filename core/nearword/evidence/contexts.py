"""Which words keep a word company, and how much each adds to two words' likeness."""

from dataclasses import dataclass

import numpy as np

from nearword.arrays import Floats, Ints
from nearword.evidence.stored import NO_WORD, StoredText
from nearword.index.scan import best


@dataclass(frozen=True)
class Company:
    """Occurrences of one word. `windows` has a line of rows for each, centred on `positions`."""

    positions: Ints
    windows: Ints

    def pairs_with(self, row: int) -> Ints:
        """The positions of the word and of the nearest `row`, for each occurrence that has one."""
        reach = self.windows.shape[1] // 2
        offsets = np.arange(-reach, reach + 1)
        nearest_first = np.argsort(abs(offsets), kind="stable")
        found = self.windows[:, nearest_first] == row
        positions, found = self.positions[found.any(axis=1)], found[found.any(axis=1)]
        return np.column_stack(
            [positions, positions + offsets[nearest_first][found.argmax(axis=1)]]
        )

    def apart_from(self, row: int, reach: int) -> "Company":
        """The occurrences that do not have `row` near, with their windows cut to `reach`."""
        apart, centre = ~(self.windows == row).any(axis=1), self.windows.shape[1] // 2
        windows = self.windows[apart, centre - reach : centre + reach + 1]
        return Company(self.positions[apart], windows)

    def counts(self) -> tuple[Ints, Ints]:
        return np.unique(self.windows[self.windows != NO_WORD], return_counts=True)


def company(stored: StoredText, row: int, most: int, reach: int) -> Company:
    positions = stored.positions(row, most)
    windows = stored.around(positions, reach)
    windows[:, reach] = NO_WORD
    return Company(positions, windows)


def shared_contexts(
    stored: StoredText, first: Company, second: Company, k: int
) -> list[tuple[int, float, int, int]]:
    """Row, share of the two profiles' cosine, and count beside each word, for the `k` largest."""
    (rows_a, counts_a), (rows_b, counts_b) = first.counts(), second.counts()
    rows, in_a, in_b = np.intersect1d(rows_a, rows_b, assume_unique=True, return_indices=True)
    products = _profile(stored, rows_a, counts_a)[in_a] * _profile(stored, rows_b, counts_b)[in_b]
    top = best(products, k)[: np.count_nonzero(products)] if k else rows[:0]
    columns = rows[top], products[top] / products.sum(), counts_a[in_a[top]], counts_b[in_b[top]]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _profile(stored: StoredText, rows: Ints, counts: Ints) -> Floats:
    """Positive PMI, times the log of the count: PMI alone is highest for one-off contexts."""
    expected = counts.sum() * (stored.counts[rows] / stored.size)
    return np.log(counts / expected).clip(min=0) * np.log1p(counts)
