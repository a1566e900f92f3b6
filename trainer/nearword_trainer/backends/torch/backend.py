"""The parent process's side of the torch back end."""

from dataclasses import replace

from nearword.runtime.environment import require
from nearword.runtime.progress import silent
from nearword_trainer.algorithms import find_algorithm
from nearword_trainer.algorithms.finishing import finish
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.algorithms.joining import join_ppmi
from nearword_trainer.backends.local import LocalBackend
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.planning.options import TORCH_ON_CPU
from nearword_trainer.planning.plan import Plan
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings
from nearword_trainer.runtime.torch_process import TorchProcess

ENGINE = "nearword_trainer.backends.torch.engine"


def torch_backend(device: str) -> LocalBackend:
    """The back end for `device`, after checking that torch and the device are there."""
    require("torch", f'`device="{device}"`')
    if device != TORCH_ON_CPU:
        with TorchProcess("looks for the GPU") as process:
            process.call(f"{ENGINE}:check_present", device, report=silent)
    return LocalBackend(fit_on_device)


def fit_on_device(corpus: EncodedCorpus, plan: Plan, run: Run) -> Fitted:
    """Run the algorithm's `torch_fit` in a child process."""
    torch_fit, settings = find_algorithm(plan.algorithm).torch_fit, Settings(**plan.settings)
    device = "cpu" if plan.device == TORCH_ON_CPU else plan.device
    arguments = (device, torch_fit, corpus, settings, replace(run, progress=silent))
    with TorchProcess(f"trains on {plan.device}", run.threads) as process:
        fitted = process.call(f"{ENGINE}:fit", *arguments, report=run.progress)
    return join_ppmi(finish(fitted, corpus.counts, settings), corpus, settings, run)
