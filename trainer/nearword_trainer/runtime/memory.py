"""Giving freed memory back to the system."""

import ctypes
import sys


def release_freed_memory() -> None:
    """Call between two stages, so that the second one's peak does not include the first's.

    glibc keeps what each thread has freed for that thread, and later stages have other threads.
    """
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
