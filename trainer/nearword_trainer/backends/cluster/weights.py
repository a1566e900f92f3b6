"""A model's weights in the working store, in parts. Part `p` of `n` has every n-th row from `p`."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from nearword.runtime.arrays import Array, Floats
from nearword_trainer.algorithms.epochs import StepResult
from nearword_trainer.backends.cluster.runner import Runner
from nearword_trainer.backends.cluster.store import Range, Record
from nearword_trainer.backends.cluster.task import Task


class StoredWeights:
    """The weights in the store, as `count` parts.

    `matrices` are the client's copy, which is brought up to date at the end of each epoch.
    """

    def __init__(self, runner: Runner, matrices: Sequence[Floats], count: int) -> None:
        self._runner = runner
        self._views = [[matrix[part::count] for matrix in matrices] for part in range(count)]
        self.parts: list[Range] = []

    def epochs(
        self, rounds: Callable[[int], Iterable[StepResult]]
    ) -> Callable[[int], Iterator[StepResult]]:
        """Wrap `rounds` for `run_epochs`, which checks, saves and restores the client's copy."""

        def epoch(number: int) -> Iterator[StepResult]:
            self.parts = self.parts or self._send()
            yield from rounds(number)
            self._fetch()

        return epoch

    def advance(self, parts: list[Range], obsolete: Iterable[Range] = ()) -> None:
        """Move on to the new `parts`, and delete the old ones and the `obsolete` files."""
        self._runner.discard([*self.parts, *obsolete])
        self.parts = parts

    def _send(self) -> list[Range]:
        # Dask would have them scattered, but scattered data is lost for good with its worker.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._runner.map("weights", [partial(_put, views) for views in self._views])

    def _fetch(self) -> None:
        pending = [self._runner.submit("weights", partial(_get, part)) for part in self.parts]
        for views, part in zip(self._views, pending, strict=True):
            for view, values in zip(views, self._runner.result(part), strict=True):
                view[...] = values


def _put(record: Record, task: Task) -> Range:
    return task.store.put_one(*record)


def _get(part: Range, task: Task) -> list[Array]:
    return task.store.get_one(part)
