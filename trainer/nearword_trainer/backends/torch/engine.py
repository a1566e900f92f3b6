"""The entry points of the torch back end's child process."""

from dataclasses import replace
from pkgutil import resolve_name

import torch

from nearword.runtime.errors import InvalidRequest, TrainingFailed
from nearword.runtime.progress import Progress
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings


def check_present(name: str, _: Progress) -> None:
    """Raise an error that names the cause unless torch can use the GPU `name`."""
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if (torch.device(name).index or 0) < count:
        return
    if count:
        cause = "torch sees only " + ", ".join(f"cuda:{number}" for number in range(count))
    elif torch.backends.cuda.is_built():
        cause = "torch finds no GPU. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES"
    else:
        cause = f"this torch ({torch.__version__}) is built without CUDA. Install its CUDA build"
    raise InvalidRequest(
        f'`device="{name}"` is not available: {cause}. Or leave out `device` to train on the CPU.',
        "device",
    )


def fit(
    name: str,
    torch_fit: str,
    corpus: EncodedCorpus,
    settings: Settings,
    run: Run,
    progress: Progress,
) -> Fitted:
    """Call the function that `torch_fit` names, on the device `name`."""
    device = torch.device(name)
    try:
        return resolve_name(torch_fit)(corpus, settings, replace(run, progress=progress), device)
    except torch.OutOfMemoryError as error:
        raise TrainingFailed(
            f"The corpus and the vectors do not fit in the memory of {name}. "
            "Lower `dim` or `max_vocab`, or leave out `device` to train on the CPU.",
            "device",
        ) from error
