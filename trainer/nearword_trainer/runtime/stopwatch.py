"""What a training command cost."""

import os
import time


class Stopwatch:
    """Measures wall-clock seconds and core-seconds from its creation.

    Core-seconds count every thread, and each child process once it has been waited for.
    """

    def __init__(self) -> None:
        self._wall, self._cpu = time.perf_counter(), _core_seconds()

    def read(self) -> dict[str, float]:
        return {
            "seconds": round(time.perf_counter() - self._wall, 2),
            "core_seconds": round(_core_seconds() - self._cpu, 2),
        }


def _core_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
