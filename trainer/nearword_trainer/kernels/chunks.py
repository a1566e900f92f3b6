"""Bytes to numbers: splitting text into chunks, and expanding chunks into vocabulary rows."""

import numpy as np

from nearword.runtime.arrays import Array, Ints
from nearword_trainer.kernels.compiling import inlined, kernel

# What a byte does. The two ends are also the numbers written for them.
INSIDE, BETWEEN, ENDS_LINE, ENDS_DOCUMENT = 1, 0, -1, -2
NEWLINE = 10

FNV_PRIME = np.uint64(0x100000001B3)
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)

SLOT = np.dtype([("tail", np.uint64), ("length", np.int32), ("chunk", np.int32)], align=True)


@inlined
def _same_bytes(text: Array, start: int, store: Array, stored: int, length: int) -> bool:
    at = 0
    while at < length and text[start + at] == store[stored + at]:
        at += 1
    return at >= length


@kernel
def number_chunks(
    text: Array, roles: Ints, slots: Array, store: Array, starts: Ints, chunks: int, out: Ints
) -> tuple[int, int, int]:
    """Write each chunk's number to `out`, giving a new chunk the next one.

    `slots` is an open hash table. Chunk `c` is kept at `store[starts[c]]`, with a newline after
    it. `text` must end in a byte that is not INSIDE. Stops early when `starts` is full, and
    returns the bytes read, the numbers written and the chunks now known.
    """
    mask = np.uint64(len(slots) - 1)
    one = np.uint64(1)
    at = written = np.uint64(0)
    while at < np.uint64(len(text)) and chunks + 1 < len(starts):
        role = roles[text[at]]
        if role == INSIDE:
            start = at
            # The last eight bytes sit in the slot, so that most chunks need no other comparison.
            tail = mixed = np.uint64(0)
            while role == INSIDE:
                tail = (tail << np.uint64(8)) | np.uint64(text[at])
                mixed = (mixed ^ tail) * FNV_PRIME
                at += one
                role = roles[text[at]]
            length = np.int64(at - start)
            place = ((mixed * GOLDEN_RATIO) >> np.uint64(32)) & mask
            while True:
                slot = slots[place]
                if slot.tail == tail and slot.length == length:
                    if length <= 8 or _same_bytes(
                        text, np.int64(start), store, starts[slot.chunk], length - 8
                    ):
                        break
                elif slot.length == 0:
                    slot.tail, slot.length, slot.chunk = tail, length, chunks
                    for offset in range(length):
                        store[starts[chunks] + offset] = text[np.int64(start) + offset]
                    store[starts[chunks] + length] = NEWLINE
                    starts[chunks + 1] = starts[chunks] + length + 1
                    chunks += 1
                    break
                place = (place + one) & mask
            out[written] = slot.chunk
            written += one
        if role != BETWEEN:
            out[written] = role
            written += one
        at += one
    return int(at), int(written), chunks


@kernel
def expand_chunks(numbers: Ints, starts: Ints, rows: Ints, out: Ints) -> None:
    """Replace chunk `c` by `rows[starts[c]:starts[c + 1]]`, and copy the ends."""
    written = 0
    for chunk in numbers:
        if chunk < 0:
            out[written] = chunk
            written += 1
        else:
            for at in range(starts[chunk], starts[chunk + 1]):
                out[written] = rows[at]
                written += 1


@kernel
def expanded_length(numbers: Ints, starts: Ints) -> int:
    """The number of entries that the chunks expand to."""
    length = 0
    for chunk in numbers:
        length += 1 if chunk < 0 else starts[chunk + 1] - starts[chunk]
    return length


@kernel
def count_chunks(numbers: Ints, counts: Ints) -> None:
    """Add each chunk's occurrences to `counts`."""
    for chunk in numbers:
        if chunk >= 0:
            counts[chunk] += 1
