"""SGNS and GloVe as torch operations, for a GPU. torch is loaded only in a child process."""

import re
from dataclasses import replace

from nearword.runtime.environment import require
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.progress import silent
from nearword_trainer.algorithms.interface import Fitted, Run
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.runtime.settings import Settings
from nearword_trainer.runtime.torch_process import TorchProcess

KERNELS, TORCH_ON_CPU = "cpu", "torch-cpu"
CUDA = re.compile(r"cuda(:(0|[1-9][0-9]?))?")
ALGORITHMS = ("sgns", "glove")


def check_device(device: str, algorithm: str, *, deterministic: bool) -> None:
    if device == KERNELS:
        return
    if device != TORCH_ON_CPU and not CUDA.fullmatch(device):
        raise InvalidRequest(
            f"--device is {device!r}; choose one of cpu, cuda, cuda:N, {TORCH_ON_CPU}.", "device"
        )
    if algorithm not in ALGORITHMS:
        raise InvalidRequest(
            f"--device {device} trains {' and '.join(ALGORITHMS)}, not {algorithm}. "
            "Leave out --device, or choose one of those.",
            "device",
        )
    require("torch", f"--device {device}")
    if device == TORCH_ON_CPU:
        return
    if deterministic:
        raise InvalidRequest(
            "A GPU adds up its updates in no fixed order, so --deterministic cannot hold with "
            f"--device {device}. Leave out one of them.",
            "device",
        )
    with TorchProcess("looks for the GPU") as process:
        process.call(f"{__name__}.engine:check_present", device, report=silent)


def fit_on_device(
    device: str, algorithm: str, corpus: EncodedCorpus, settings: Settings, run: Run
) -> Fitted:
    arguments = (device, algorithm, corpus, settings, replace(run, progress=silent))
    with TorchProcess(f"trains on {device}", run.threads) as process:
        return process.call(f"{__name__}.engine:fit", *arguments, report=run.progress)
