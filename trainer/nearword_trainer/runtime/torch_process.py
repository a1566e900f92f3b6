"""Running a torch training function in a `ChildProcess`.

Its arguments are the trainer's own objects, and both ends of the pipes are this program, so the
messages are pickled. Nothing pickled is ever stored.
"""

import pickle
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import IO, Any, Self

from nearword.runtime.child_process import ChildError, ChildProcess
from nearword.runtime.child_protocol import Codec
from nearword_trainer.runtime.checkpoint import Stopped

# On a busy machine, threads that spin while they wait multiply the core-seconds.
ENVIRONMENT = {"OMP_WAIT_POLICY": "PASSIVE"}


class TorchProcess:
    """A context manager for one call in a child process. Leaving it, from any thread, kills that.

    `purpose` completes "The process that ..." in error messages.
    """

    def __init__(self, purpose: str, threads: int = 1) -> None:
        self._purpose, self._threads = purpose, threads

    def __enter__(self) -> Self:
        self._child = ChildProcess(
            f"{__name__}:_PICKLE", environment=ENVIRONMENT, capture_stderr=True
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()

    def call(self, function: str, *arguments: object, report: Callable[..., None]) -> Any:
        """Return `function(*arguments, report)`, where `function` is written `module:name`.

        `report` runs in this process. Warnings and NearwordErrors arrive here as they were there.
        """
        try:
            self._child.request(f"{__name__}:_load_with_torch", [function, self._threads])
            return self._child.request("__call__", arguments, report)
        except ChildError as error:
            raise Stopped(
                f"The process that {self._purpose} stopped: {error}. "
                "Check that `import torch` works and that there is enough memory."
            ) from None


def _load_with_torch(function: str, threads: int) -> Any:
    """Run in the child: configure torch, and import the function."""
    import torch

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    return resolve_name(function)


def _unpickle(stream: IO[bytes]) -> Any:
    try:
        return pickle.load(stream)
    except pickle.UnpicklingError as error:  # The pipe closed within a message.
        raise EOFError from error


_PICKLE = Codec(partial(pickle.dump, protocol=pickle.HIGHEST_PROTOCOL), _unpickle)
