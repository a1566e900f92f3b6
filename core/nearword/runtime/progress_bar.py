"""Showing progress: as a line with a rate and the time left, and as a bar in a Jupyter notebook."""

import html
import sys
import threading
import time
from datetime import timedelta
from typing import Any

from nearword.runtime.progress import Step

SECONDS_BETWEEN_REDRAWS = 0.2


class Meter:
    """Turns progress steps into lines with a rate and the time left, one each `interval`."""

    def __init__(self, interval: float) -> None:
        self.interval = interval
        self.first: Step | None = None
        self.started = self.shown = time.monotonic()

    def line(self, step: Step) -> str | None:
        now = time.monotonic()
        if self.first is None or step.stage != self.first.stage or step.done < self.first.done:
            self.first, self.started = step, now
        if now - self.shown < self.interval and step.done != step.total:
            return None
        self.shown = now
        rate = (step.done - self.first.done) / (now - self.started) if now > self.started else 0
        parts = [f"{step.done / step.total:.0%}"] if step.total else []
        if step.done and not step.total:
            parts.append(f"{step.done:,} {step.unit}")
        if rate:
            parts.append(f"{rate:,.0f} {step.unit}/s")
        if step.loss is not None:
            parts.append(f"loss {step.loss:.4f}")
        if rate and step.total:
            parts.append(f"{timedelta(seconds=round((step.total - step.done) / rate))} left")
        return "  ".join([step.stage, *parts])


class _NotebookBar:
    """One bar for the running cell, which goes when the cell ends. It needs no widgets."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._meter = Meter(SECONDS_BETWEEN_REDRAWS)
        self._display: Any = None

    def show(self, step: Step, shell: Any) -> None:
        from IPython.display import display

        with self._lock:
            line = self._meter.line(step)
            if self._display is None:
                self._display = display(_bar(step, line or step.stage), raw=True, display_id=True)
                shell.events.register("post_run_cell", self._clear)
            elif line is not None:
                self._display.update(_bar(step, line), raw=True)

    def _clear(self, _: object) -> None:
        with self._lock:
            if self._display is not None:
                self._display.update({"text/html": "", "text/plain": ""}, raw=True)
            self._meter, self._display = Meter(SECONDS_BETWEEN_REDRAWS), None


_BAR = _NotebookBar()


def in_notebook(step: Step) -> None:
    """The default progress callback: a bar in a Jupyter notebook, and nothing anywhere else."""
    shell = sys.modules["IPython"].get_ipython() if "ipykernel.zmqshell" in sys.modules else None
    if getattr(shell, "kernel", None) is not None:
        _BAR.show(step, shell)


def _bar(step: Step, line: str) -> dict[str, str]:
    extent = f' value="{step.done}" max="{step.total}"' if step.total else ""
    return {"text/html": f"<progress{extent}></progress> {html.escape(line)}", "text/plain": line}
