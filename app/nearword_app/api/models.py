"""The models being served, and hot reloading of their new versions."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from nearword import InvalidRequest, Model, NearwordError, UnknownModel
from nearword.lifecycle.integrity import open_checked
from nearword.store.manifest import read_manifest
from nearword.store.snapshot import Snapshot
from nearword_app.api.telemetry import Metrics, log


def named_directories(specs: Sequence[str]) -> dict[str, Path]:
    """Each model's directory by its name, from arguments written as `DIR` or `NAME=DIR`.

    A link stays a link, so that pointing it elsewhere switches the model.
    """
    if not specs:
        raise InvalidRequest("Name a model directory to serve, or set NEARWORD_MODELS.", "models")
    directories: dict[str, Path] = {}
    for spec in specs:
        name, path = spec.split("=", 1) if "=" in spec and not Path(spec).is_dir() else ("", spec)
        directory = Path(path).expanduser()
        name = name or Path(os.path.abspath(directory)).name  # noqa: PTH100
        if name in directories:
            raise InvalidRequest(
                f"Two models would be called {name!r}. Name them apart, as in other={path}.",
                "models",
            )
        directories[name] = directory
    return directories


class ReloadingModel:
    """One directory's model, reloaded when it changes.

    A request that holds the old version goes on with it.
    """

    def __init__(self, name: str, directory: Path, metrics: Metrics) -> None:
        self._name, self._directory, self._metrics = name, directory, metrics
        self._last_stamps = self._file_stamps()
        self.model = self._load()
        self._stale = metrics.stale.labels(name)
        self._reloads = metrics.reloads.labels(name)
        self._failures = metrics.reload_failures.labels(name)
        metrics.model_version.labels(name, self.model.version).set(1)

    def refresh(self) -> None:
        """Switch to the version on disk if it is new and passes its checks."""
        # Any file's change counts, so a model refused while being copied in is tried again.
        stamps = self._file_stamps()
        if stamps == self._last_stamps:
            return
        self._last_stamps = stamps
        try:
            if read_manifest(self._directory) != self.model.snapshot.manifest:
                self._switch(self._load())
            self._stale.set(0)
        except Exception as error:  # Whatever is wrong with it, the old version must go on.
            self._stale.set(1)
            self._failures.inc()
            cause = error.message if isinstance(error, NearwordError) else repr(error)
            log.error("Still serving %s version %s. %s", self._name, self.model.version, cause)

    def _load(self) -> Model:
        return open_checked(Snapshot.open(self._directory), self._name)

    def _switch(self, model: Model) -> None:
        old, self.model = self.model, model
        self._metrics.model_version.labels(self._name, old.version).set(0)
        self._metrics.model_version.labels(self._name, model.version).set(1)
        self._reloads.inc()
        log.info("Switched %s from version %s to %s.", self._name, old.version, model.version)

    def _file_stamps(self) -> set[tuple[str, int, int]]:
        try:
            files = {path.name: path.lstat() for path in self._directory.glob("[!.]*")}
        except OSError:
            return set()
        return {(name, file.st_ino, file.st_ctime_ns) for name, file in files.items()}


class ServedModels:
    """The served models by name. The first is the default."""

    def __init__(self, specs: Sequence[str], metrics: Metrics) -> None:
        directories = named_directories(specs)
        self._models = {
            name: ReloadingModel(name, path, metrics) for name, path in directories.items()
        }
        self._default = next(iter(self._models))

    def get(self, name: str | None) -> Model:
        served = self._models.get(name or self._default)
        if served is None:
            names = list(self._models)
            raise UnknownModel(
                f"No model of that name is served. Choose one of: {', '.join(names)}.",
                "model",
                models=names,
            )
        return served.model

    def all(self) -> list[Model]:
        return [served.model for served in self._models.values()]

    @contextmanager
    def watching(self, seconds: float) -> Iterator[None]:
        """Poll for new versions every `seconds`, in a thread. 0 never polls.

        Polling also works on network and container mounts, where file events get lost.
        """
        stop = threading.Event()

        def watch() -> None:
            while seconds and not stop.wait(seconds):
                for served in self._models.values():
                    served.refresh()

        threading.Thread(target=watch, name="watcher", daemon=True).start()
        try:
            yield
        finally:
            stop.set()
