"""Keeping a run's checkpoints, and refusing to resume a different run from them."""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from nearword import InvalidRequest, NearwordError, __version__
from nearword_trainer.planning.plan import Plan
from nearword_trainer.runtime.checkpoint import CHECKPOINT, Stopped

log = logging.getLogger("nearword")


@contextmanager
def resumable(folder: Path, plan: Plan, fingerprint: str) -> Iterator[None]:
    """`folder` outlives the block only if the run was stopped and has something to resume from."""
    identity = json.dumps(
        {"algorithm": plan.algorithm, "tokenizer": asdict(plan.tokenizer), **plan.recipe()}
        | {"nearword version": __version__, "corpus": fingerprint}
    )
    record = folder / "run.json"
    if plan.resume and _has_checkpoint(folder):
        _check_same(record.read_text(), identity)
    else:
        if plan.resume:
            log.info("There is no checkpoint to resume from, so this run starts afresh.")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        record.write_text(identity)
    try:
        yield
    except BaseException as error:
        hopeless = isinstance(error, NearwordError) and not isinstance(error, Stopped)
        if hopeless or not _has_checkpoint(folder):
            shutil.rmtree(folder, ignore_errors=True)
        elif isinstance(error, KeyboardInterrupt | Stopped):
            log.info("Stopped. Run the same command with --resume to go on.")
        raise


def _has_checkpoint(folder: Path) -> bool:
    return (folder / "run.json").exists() and any(folder.rglob(CHECKPOINT))


def _check_same(recorded: str, present: str) -> None:
    before, now = json.loads(recorded), json.loads(present)
    for name, value in now.items():
        if before.get(name) != value:
            change = "" if name == "corpus" else f" from {before.get(name)} to {value}"
            raise InvalidRequest(
                f"Cannot resume: the {name} has changed{change} since the run was stopped. "
                "Change it back, or leave out --resume to start again.",
                "resume",
            )
