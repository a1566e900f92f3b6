"""Keeping FAISS usable in a forked process, such as a worker of `multiprocessing.Pool`.

GNU OpenMP keeps its threads between searches. A fork has the record of them and not the threads,
and would wait for them for ever. So they are ended before a fork, and start again when needed.
"""

import ctypes
import os
import sys

OMP_PAUSE_SOFT = 1


def end_threads_before_forks() -> None:
    """Call this once. It does nothing until FAISS has been imported."""
    if sys.platform == "linux":
        os.register_at_fork(before=_end_threads)


def _end_threads() -> None:
    for name in [name for name in list(sys.modules) if name.startswith("faiss._swigfaiss")]:
        # The search for the function goes on into the OpenMP that this module is linked with.
        ctypes.CDLL(sys.modules[name].__file__).omp_pause_resource_all(OMP_PAUSE_SOFT)
