"""Stopping work whose result nobody waits for any longer.

A loop that can run for long calls `check_cancelled()` on each turn. The service runs a request
inside a `Cancellation`, and cancels it when the client leaves, a deadline passes or the server
stops. Anywhere else the call does nothing.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")


class Cancelled(BaseException):
    """Raised inside cancelled work. Like `KeyboardInterrupt`, it passes `except Exception`."""


class Cancellation:
    """A signal by which any thread can stop the work that `run` runs."""

    def __init__(self) -> None:
        self.is_set = False
        self._lock = threading.Lock()
        self._callbacks: list[Callable[[], object]] = []

    def run(self, work: Callable[[], T]) -> T:
        """Call `work` in this thread. Once cancelled, its next `check_cancelled()` raises."""
        outer = _current.set(self)
        try:
            check_cancelled()
            return work()
        finally:
            _current.reset(outer)

    def cancel(self) -> None:
        with self._lock:
            self.is_set = True
            while self._callbacks:
                self._callbacks.pop()()

    @contextmanager
    def calling(self, callback: Callable[[], object]) -> Iterator[None]:
        """Call `callback` once if this is set before the block ends, and never after it."""
        with self._lock:
            self._callbacks.append(callback)
        if self.is_set:
            self.cancel()
        try:
            yield
        finally:
            with self._lock:
                if callback in self._callbacks:
                    self._callbacks.remove(callback)


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def check_cancelled() -> None:
    """Raise `Cancelled` if this thread's work has been cancelled. It is cheap enough for a loop."""
    if (cancellation := _current.get()) and cancellation.is_set:
        raise Cancelled


def current_cancellation() -> Cancellation:
    """This thread's cancellation, to hand to another thread. Without one, one that is never set."""
    return _current.get() or Cancellation()
