"""Working with a transformer in a child process, and the files that it leaves."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from nearword.files.hub import public_name
from nearword.runtime.environment import usable_cores
from nearword.runtime.progress import Progress, Step
from nearword.store.draft import Content
from nearword.text_models.classifiers.classifier import Item
from nearword_trainer.runtime.torch_process import TorchProcess

FILES = {"config": "config.json", "tokenizer": "tokenizer.json", "weights": "model.safetensors"}
# Texts between two reports of progress.
BATCH_SIZE = 1_000

# It takes the fields of a `Step`.
Report = Callable[..., None]


def call_in_child(function: str, encoder: str, *arguments: Any, progress: Progress) -> Any:
    """Call the trainer's `module:name` with `encoder`, `arguments` and a `Report`, beside torch."""
    progress(Step(f"Loading {public_name(encoder)}"))
    with TorchProcess("runs the transformer", usable_cores()) as process:
        return process.call(
            f"nearword_trainer.{function}",
            encoder,
            *arguments,
            report=lambda *step: progress(Step(*step)),
        )


def in_batches(items: Sequence[Item], stage: str, report: Report) -> Iterator[Sequence[Item]]:
    """Yield the items a batch at a time, and report progress in between."""
    for start in range(0, len(items), BATCH_SIZE):
        report(stage, start, len(items), "texts")
        yield items[start : start + BATCH_SIZE]
    report(stage, len(items), len(items), "texts")


def stored_files(folder: Path) -> dict[str, Content]:
    """The files of a transformer that was saved in `folder`, by role."""
    return {role: folder / name for role, name in FILES.items()}
