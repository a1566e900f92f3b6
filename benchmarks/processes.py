"""Timing whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path


@dataclass(frozen=True)
class Command:
    arguments: Sequence[object]
    stdin: Path | None = None
    stdout: Path | None = None
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float
    cpu_seconds: float


def python(*arguments: object) -> Command:
    return Command([sys.executable, *arguments])


def nearword(*arguments: object) -> Command:
    return python("-m", "nearword_app", *arguments)


def from_checkout(command: Command, checkout: Path) -> Command:
    """The command, with the code of another checkout of this repository."""
    path = os.pathsep.join(str(checkout / package) for package in ("core", "trainer", "app"))
    return replace(command, environment={**command.environment, "PYTHONPATH": path})


def measure(*commands: Command) -> Cost:
    """The commands' total time, one after another, and the highest peak of resident memory."""
    costs = [_measure(command) for command in commands]
    return Cost(
        sum(cost.seconds for cost in costs),
        max(cost.peak_mb for cost in costs),
        sum(cost.cpu_seconds for cost in costs),
    )


def _measure(command: Command) -> Cost:
    with ExitStack() as files:
        log = files.enter_context(tempfile.TemporaryFile())
        report = files.enter_context(tempfile.NamedTemporaryFile("r"))
        # Through GNU time, because a child of this process would inherit its peak.
        timed = ["time", "--format=%M %U %S", f"--output={report.name}"]
        timed += map(str, command.arguments)
        started = time.perf_counter()
        status = subprocess.call(
            timed,
            stdin=files.enter_context(command.stdin.open("rb")) if command.stdin else None,
            stdout=files.enter_context(command.stdout.open("wb")) if command.stdout else log,
            stderr=log,
            env={**os.environ, **command.environment},
        )
        seconds = time.perf_counter() - started
        if status:
            log.seek(0)
            sys.exit(
                f"{' '.join(timed[3:])} failed:\n{log.read()[-2000:].decode(errors='replace')}"
            )
        peak, user, system = map(float, report.read().split())
        return Cost(seconds, peak / 1024, user + system)
