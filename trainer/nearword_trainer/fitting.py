"""Running the plan's algorithm once."""

from dataclasses import replace
from pathlib import Path

from nearword.progress import Progress
from nearword_trainer.algorithms import find_algorithm
from nearword_trainer.algorithms.interface import Fitted, Run
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.plan import Plan
from nearword_trainer.settings import Settings


def fit(corpus: EncodedCorpus, plan: Plan, folder: Path, progress: Progress) -> Fitted:
    folder.mkdir(exist_ok=True)
    run = Run(folder, plan.threads, plan.seed, plan.deterministic, progress)
    return find_algorithm(plan.algorithm).fit(corpus, Settings(**plan.settings), run)


def labelled(progress: Progress, label: str) -> Progress:
    return lambda step: progress(replace(step, stage=f"{label}: {step.stage}"))
