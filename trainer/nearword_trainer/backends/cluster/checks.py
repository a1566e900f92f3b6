"""Checks of the options, versions and shared paths, made before a cluster starts work."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import nearword
from nearword.files import find_sources
from nearword.runtime.errors import InvalidFile, InvalidRequest, NearwordError
from nearword_trainer.backends.cluster.runner import Runner
from nearword_trainer.backends.cluster.store import Store
from nearword_trainer.backends.cluster.task import check_version
from nearword_trainer.planning.options import CPU
from nearword_trainer.planning.plan import Plan


def check_options(plan: Plan) -> None:
    """Refuse the options that a cluster cannot honour."""
    if plan.keep_text:
        raise InvalidRequest(
            "`keep_text` would bring the whole corpus to this machine, which `scheduler` never "
            "does. Leave out one of them.",
            "keep_text",
        )
    if plan.device != CPU:
        raise InvalidRequest(
            f'`device="{plan.device}"` trains on this machine, and `scheduler` on '
            "a cluster's CPUs. Leave out one of them.",
            "device",
        )
    for path in _inputs(plan):
        if path == "-" or Path(path).is_fifo() or Path(path).is_char_device():
            raise InvalidRequest(
                f"With `scheduler` the workers read the corpus, and they cannot read {path} from "
                "this process. Save it where they can reach it.",
                "corpus",
            )


def is_web(path: str) -> bool:
    return path.startswith(("http://", "https://"))


def absolute(given: str | os.PathLike[str]) -> str:
    """`given` as a URL or an absolute path.

    A worker has a working folder and a home of its own.
    """
    path = os.fspath(given)
    if "://" in path or not path:
        return path
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111 (links stay as typed)


def for_workers(plan: Plan) -> Plan:
    """The plan with its paths made absolute."""
    table = plan.reading.metadata_table
    reading = replace(plan.reading, metadata_table=table and absolute(table))
    return replace(plan, paths=list(map(absolute, plan.paths)), reading=reading)


def check_versions(runner: Runner) -> None:
    """Require this version of nearword on the scheduler and on every worker."""

    # Defined here so that it travels whole, to processes that may have no nearword.
    def version() -> str | None:
        from importlib import import_module
        from importlib.util import find_spec

        if not all(map(find_spec, ["nearword", "nearword_trainer", "numba"])):
            return None
        return import_module("nearword").__version__

    scheduler = runner.client.run_on_scheduler(version)
    check_version(f"The scheduler {runner.address}", scheduler, nearword.__version__)
    runner.workers()
    for address, theirs in runner.client.run(version, on_error="ignore").items():
        check_version(f"The worker {address}", theirs, nearword.__version__)


def check_corpus(runner: Runner, plan: Plan) -> None:
    """Require that every worker sees the same corpus files.

    An empty mount point or a stale copy would otherwise be read as if it were the corpus.
    """
    for path in _inputs(for_workers(plan)):
        if is_web(path):
            continue
        seen = on_each_worker(runner, _count_files, path)
        for address, found in seen.items():
            if isinstance(found, NearwordError):
                message = f"The worker {address} cannot see the corpus: {found.message}"
                raise type(found)(message, "corpus")
        views = {found: address for address, found in seen.items()}
        if len(views) > 1:
            reports = [
                f"{who} sees {n:,} files of {size:,} bytes" for (n, size), who in views.items()
            ]
            raise InvalidFile(
                f"The workers see different things at {path}: {'; '.join(reports[:2])}. "
                "Put the corpus on a store that they share.",
                "corpus",
            )


def check_store(runner: Runner) -> None:
    """Require that every worker sees the working store."""
    for address, found in on_each_worker(runner, Store.exists, Store(runner.store)).items():
        if found is not True:
            cause = f" {found.message}" if found else ""
            raise InvalidRequest(
                f"The worker {address} cannot see the working folder {runner.store}. Give "
                f"`work_dir` a shared folder or a bucket that every worker can write to.{cause}",
                "work_dir",
            )


def on_each_worker(
    runner: Runner, function: Callable[..., Any], *arguments: Any, workers: list[str] | None = None
) -> dict[str, Any]:
    """Call `function` on every worker.

    Results or errors by address, without waiting for a free slot. A lost worker is left out.
    """
    found = runner.client.run(_in_thread, function, *arguments, workers=workers, on_error="return")
    for result in found.values():
        if isinstance(result, Exception) and not isinstance(result, NearwordError | OSError):
            raise result
    return {at: result for at, result in sorted(found.items()) if not isinstance(result, OSError)}


async def _in_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return await asyncio.to_thread(function, *arguments)
    except NearwordError as error:
        return error


def _inputs(plan: Plan) -> list[str]:
    return [*plan.paths, *map(str, filter(None, [plan.reading.metadata_table]))]


def _count_files(path: str) -> tuple[int, int]:
    sources = find_sources([path], on_damage=lambda *_: None)  # Reading reports it.
    return len(sources), sum(source.stored_size or 0 for source in sources)
