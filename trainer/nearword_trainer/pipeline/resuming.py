"""Keeping a run's checkpoints, and refusing to resume a different run from them."""

import json
import logging
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from nearword import InvalidRequest, NearwordError, __version__
from nearword_trainer.planning.plan import Plan
from nearword_trainer.runtime.checkpoint import CHECKPOINT, Stopped

# Recorded settings that cannot change a model. `threads`, `index` and the like are not recorded.
RESOURCE_SETTINGS = frozenset({"memory"})
# These change only what is added after the vectors. A replicate's seed depends on its number alone.
NOT_IN_CHECKPOINTS = RESOURCE_SETTINGS | {"replicates", "metadata"}

log = logging.getLogger("nearword")


@contextmanager
def resumable(folder: Path, plan: Plan, fingerprint: str) -> Iterator[None]:
    """Prepare `folder` for a run's checkpoints, or check that those in it are this run's.

    `folder` outlives the block only if the run was stopped and has something to resume from.
    """
    identity = {"algorithm": plan.algorithm, "tokenizer": asdict(plan.tokenizer), **plan.recipe()}
    identity |= {"nearword version": __version__, "corpus": fingerprint}
    record = folder / "run.json"
    if plan.resume and _has_checkpoint(folder):
        _check_same(json.loads(record.read_text()), identity)
    else:
        if plan.resume:
            log.info("There is no checkpoint to resume from, so this run starts afresh.")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        record.write_text(json.dumps(identity))
    try:
        yield
    except BaseException as error:
        would_fail_again = isinstance(error, NearwordError) and not isinstance(error, Stopped)
        if would_fail_again or not _has_checkpoint(folder):
            shutil.rmtree(folder, ignore_errors=True)
        elif isinstance(error, KeyboardInterrupt | Stopped):
            log.info("Stopped. To go on, run the same again with `resume=True`.")
        raise


def changed_setting(
    recorded: dict[str, Any], present: dict[str, Any], ignored: Collection[str]
) -> str | None:
    """The name of the first setting that differs from its record in JSON, if any does."""
    settings = (item for item in _as_json(present).items() if item[0] not in ignored)
    return next((name for name, value in settings if recorded.get(name) != value), None)


def _has_checkpoint(folder: Path) -> bool:
    return (folder / "run.json").exists() and any(folder.rglob(CHECKPOINT))


def _check_same(before: dict[str, Any], now: dict[str, Any]) -> None:
    if name := changed_setting(before, now, NOT_IN_CHECKPOINTS):
        change = "" if name == "corpus" else f" from {before.get(name)} to {_as_json(now[name])}"
        raise InvalidRequest(
            f"Cannot resume: the {name} has changed{change} since the run was stopped. "
            "Change it back, or leave out `resume` to start again.",
            "resume",
        )


def _as_json(value: Any) -> Any:
    return json.loads(json.dumps(value))
