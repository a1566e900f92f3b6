"""From a stretch of the token stream to the windows to train on."""

from typing import NamedTuple

from nearword.runtime.arrays import Ints
from nearword_trainer.corpus.encoded import LINE_END
from nearword_trainer.kernels.compiling import kernel
from nearword_trainer.kernels.sampling import LOW_HALF, below, random_bits


class Windows(NamedTuple):
    """Window `n` is `words[start:stop]` around `words[centre]`, where `spans[n]` holds the three.

    `targets[n]` is the centre's word and then the negatives. No window's context is empty.
    """

    words: Ints
    spans: Ints
    targets: Ints


@kernel
def subsample(
    entries: Ints, position: int, start: int, stop: int, chances: Ints, key: int
) -> tuple[int, int, int]:
    """Move the survivors to the front; count those before `start`, before `stop` and in all.

    `entries[0]` is at `position` in the stream. A token's position decides its fate, so
    neighbouring blocks agree about the tokens that both read.
    """
    first = last = count = 0
    for at in range(position, position + len(entries)):
        entry = entries[at - position]
        lucky = (random_bits(key, at) & LOW_HALF) <= chances[max(entry, 0)]
        kept = lucky | (entry == LINE_END)
        entries[count] = entry
        count += kept
        first += kept & (at < start)
        last += kept & (at < stop)
    return first, last, count


@kernel
def place_windows(windows: Windows, first: int, last: int, window: int, key: int) -> int:
    """Fill in a window of random reach for each word from `first` to `last`, and count them."""
    words, spans, targets = windows
    count, line_start = 0, 0
    while line_start < last:
        line_stop = line_start
        while line_stop < len(words) and words[line_stop] != LINE_END:
            line_stop += 1
        if line_stop - line_start > 1:
            for centre in range(max(first, line_start), min(last, line_stop)):
                reach = 1 + below(random_bits(key, centre), window)
                spans[count, 0] = max(line_start, centre - reach)
                spans[count, 1] = centre
                spans[count, 2] = min(line_stop, centre + reach + 1)
                targets[count, 0] = words[centre]
                count += 1
        line_start = line_stop + 1
    return count
