"""The models being served, and hot reloading of their new versions."""

import gc
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from nearword import InvalidRequest, Model, NearwordError, UnknownModel
from nearword.files.columns import list_columns
from nearword.lifecycle.integrity import open_checked
from nearword.parts.named_columns import WithoutColumns, unnamed_columns
from nearword.store.copies import PrivateCopies
from nearword.store.manifest import Manifest, read_manifest
from nearword.store.snapshot import Snapshot, file_fault
from nearword_app.api.settings import ServiceSettings
from nearword_app.api.telemetry import Metrics, log

# By a file's name, what changes when it is rewritten.
Stamps = dict[str, tuple[int, ...]]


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

    def __init__(
        self,
        name: str,
        directory: Path,
        metrics: Metrics,
        copies: PrivateCopies | None,
        columns: Sequence[str],
    ) -> None:
        self._columns = columns
        self._name, self._directory, self._metrics = name, directory, metrics
        self._open = copies.open if copies else Snapshot.open
        self._last_stamps = self._intact_stamps = self._file_stamps()
        self.model = self._load()
        self._stale = metrics.stale.labels(name)
        self._reloads = metrics.reloads.labels(name)
        self._failures = metrics.reload_failures.labels(name)
        metrics.model_version.labels(name, self.model.version).set(1)

    def refresh(self) -> None:
        """Switch to the version on disk if it is new and passes its checks, or report damage."""
        # Any file's change counts, so a model refused while being copied in is tried again.
        stamps = self._file_stamps()
        if stamps == self._last_stamps:
            return
        self._last_stamps = stamps
        try:
            manifest = read_manifest(self._directory)
            self._check_rewritten_files(manifest, stamps)
            if manifest != self._manifest:
                self._switch(self._load())
                gc.collect()  # A model has cycles, which would keep the old version's files.
            self._intact_stamps = stamps
            self._stale.set(0)
        except Exception as error:  # Whatever is wrong with it, the old version must go on.
            self._stale.set(1)
            self._failures.inc()
            cause = error.message if isinstance(error, NearwordError) else repr(error)
            log.error("Still serving %s version %s. %s", self._name, self.model.version, cause)

    def _load(self) -> Model:
        stored = self._open(self._directory)
        hidden = unnamed_columns(stored.manifest, self._columns)
        model = open_checked(WithoutColumns(stored, hidden) if hidden else stored, self._name)
        if hidden:
            log.info(
                "Not serving these columns of %s, which nobody named: %s. To serve some, name them "
                "with --metadata.",
                self._name,
                list_columns(hidden),
            )
        self._manifest = stored.manifest
        return model

    def _check_rewritten_files(self, manifest: Manifest, stamps: Stamps) -> None:
        """Check the served files that were touched on disk. Only their copies are ever read."""
        for file in set(manifest.files()) & set(self.model.snapshot.manifest.files()):
            touched = stamps.get(file.name) != self._intact_stamps.get(file.name)
            if touched and (cause := file_fault(self._directory, file)):
                raise self.model.snapshot.damaged(cause)

    def _switch(self, model: Model) -> None:
        old, self.model = self.model, model
        self._metrics.model_version.remove(self._name, old.version)
        self._metrics.model_version.labels(self._name, model.version).set(1)
        self._reloads.inc()
        log.info("Switched %s from version %s to %s.", self._name, old.version, model.version)

    def _file_stamps(self) -> Stamps:
        try:
            files = {path.name: path.lstat() for path in self._directory.glob("[!.]*")}
        except OSError:
            return {}
        # On Windows ctime is the time of creation. Elsewhere `cp -p` can set mtime back.
        return {n: (f.st_ino, f.st_size, f.st_mtime_ns, f.st_ctime_ns) for n, f in files.items()}


class ServedModels:
    """The served models by name. The first is the default.

    Without `copies`, their files are mapped where they lie.
    """

    def __init__(
        self, settings: ServiceSettings, metrics: Metrics, copies: PrivateCopies | None
    ) -> None:
        self._copies = copies
        directories = named_directories(settings.models)
        self._models = {
            name: ReloadingModel(name, path, metrics, copies, settings.metadata)
            for name, path in directories.items()
        }
        self.names = list(self._models)

    def get(self, name: str | None) -> Model:
        served = self._models.get(name or self.names[0])
        if served is None:
            raise UnknownModel(
                f"No model of that name is served. Choose one of: {', '.join(self.names)}.",
                "model",
                models=self.names,
            )
        return served.model

    def close(self) -> None:
        """Delete the copies now, for a process that will not run its exit handlers."""
        if self._copies:
            self._copies.close()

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
                if self._copies:
                    self._copies.remove_unused()

        threading.Thread(target=watch, name="watcher", daemon=True).start()
        try:
            yield
        finally:
            stop.set()
