"""Running the plan's algorithm once."""

from dataclasses import replace
from pathlib import Path

from nearword.runtime.progress import Progress
from nearword_trainer.algorithms import find_algorithm
from nearword_trainer.algorithms.interface import Fitted, Run
from nearword_trainer.backends.torch import KERNELS, fit_on_device
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.planning.plan import Plan
from nearword_trainer.runtime.settings import Settings


def fit(corpus: EncodedCorpus, plan: Plan, folder: Path, progress: Progress) -> Fitted:
    settings, run = Settings(**plan.settings), start_run(plan, folder, progress)
    if plan.device != KERNELS:
        return fit_on_device(plan.device, plan.algorithm, corpus, settings, run)
    return find_algorithm(plan.algorithm).fit(corpus, settings, run)


def start_run(plan: Plan, folder: Path, progress: Progress) -> Run:
    folder.mkdir(exist_ok=True)
    return Run(folder, plan.threads, plan.seed, plan.deterministic, progress)


def labelled(progress: Progress, label: str) -> Progress:
    return lambda step: progress(replace(step, stage=f"{label}: {step.stage}"))
