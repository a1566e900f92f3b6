"""The options of a training run, checked and completed before any work starts."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, TypedDict

from nearword import Model
from nearword.runtime.arrays import Ints
from nearword.runtime.environment import usable_cores
from nearword.runtime.errors import InvalidRequest, check_choice
from nearword.text.tokenizer import Tokenizer
from nearword.vectors.index.build import INDEX_KINDS
from nearword_trainer.algorithms import NAMES, find_algorithm, torch_algorithms
from nearword_trainer.algorithms.tuning import CorpusSize
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.planning.parent import Parent
from nearword_trainer.planning.requirements import Requirement, parse_requirement
from nearword_trainer.runtime.settings import Settings, as_flags, check_setting, flag

MAX_THREADS = 1024
MAX_REPLICATES = 1000
SIZE = re.compile(r"(\d+\.?\d*)\s*([kmgt])i?b?", re.IGNORECASE)
# They would move the vectors out of the space of the model that --init names.
MOVING_SETTINGS = frozenset({"center", "context_weight", "ppmi_weight"})
# Vectors that are already good need no higher rate.
UNTUNED_WITH_INIT = MOVING_SETTINGS | {"learning_rate"}
# --device: the compiled kernels, the torch back end without a GPU, and a GPU.
CPU, TORCH_ON_CPU = "cpu", "torch-cpu"
CUDA = re.compile(r"cuda(:(0|[1-9][0-9]?))?")


class Options(TypedDict, total=False):
    """The flags of `nearword train`, with underscores for hyphens."""

    algorithm: str
    dim: int
    window: int
    negatives: int
    subsample: float
    epochs: int
    learning_rate: float
    x_max: float
    distance_power: float
    unseen_pairs: float
    min_ngram: int
    max_ngram: int
    context_weight: float
    ppmi_weight: float
    center: bool
    memory: int | str
    textbook: bool
    init: str | os.PathLike[str] | Model
    freeze: bool
    tokenizer: str
    token_pattern: str
    keep_case: bool
    encoding: str
    encoding_errors: str
    text_column: str
    no_header: bool
    document: str
    metadata: str | Sequence[str]
    metadata_table: str | os.PathLike[str]
    where: str | Sequence[str]
    dedupe: bool
    dehyphenate: bool
    unwrap: bool
    strip_markup: bool
    lemmas: bool
    phrases: bool
    min_count: float
    max_vocab: int
    threads: int
    device: str
    scheduler: str
    work_dir: str | os.PathLike[str]
    seed: int
    deterministic: bool
    replicates: int
    keep_text: bool
    index: str
    overwrite: bool
    require: str | Sequence[str]
    resume: bool


@dataclass(frozen=True)
class Plan:
    """A training run's options, checked, with every default filled in.

    `given` names the settings that the user gave. `tuned` chooses the others from the corpus.
    """

    paths: list[str]
    algorithm: str
    settings: dict[str, Any]
    tokenizer: Tokenizer
    reading: CorpusOptions
    requirements: list[Requirement]
    threads: int
    given: frozenset[str] = frozenset()
    textbook: bool = False
    parent: Parent | None = None
    device: str = CPU
    scheduler: str | None = None
    work_dir: str | None = None
    seed: int = 1
    deterministic: bool = False
    replicates: int = 0
    keep_text: bool = False
    index: str = "auto"
    overwrite: bool = False
    resume: bool = False
    corpus_name: str | None = None

    def __post_init__(self) -> None:
        check_choice("index", self.index, INDEX_KINDS)
        _check_range("threads", self.threads, 1, MAX_THREADS)
        _check_range("seed", self.seed, 0, 2**63 - 1)
        if self.replicates:
            _check_range("replicates", self.replicates, 2, MAX_REPLICATES)
        if self.work_dir is not None and self.scheduler is None:
            raise InvalidRequest(
                "--work-dir is for a cluster's working files. Add --scheduler, or leave it out.",
                "work_dir",
            )

    def tuned(self, counts: Ints, models: int = 1) -> "Plan":
        """The plan with the settings that suit a corpus with these word counts, which it logs.

        A corpus that is divided among several `models` gets one set of settings, so that they stay
        comparable: those of an average share.
        """
        tune = find_algorithm(self.algorithm).tune
        if tune is None or self.textbook:
            return self
        shares = counts / models
        size = CorpusSize.of(shares[shares >= self.reading.min_count][: self.reading.max_vocab])
        chosen = tune(size, {name: self.settings[name] for name in self.given})
        fixed = self.given | (UNTUNED_WITH_INIT if self.parent else frozenset())
        if self.scheduler is not None and not (self.deterministic or self.replicates):
            fixed |= {"ppmi_weight"}  # It would keep the model from being divided among workers.
        if chosen := {name: value for name, value in chosen.items() if name not in fixed}:
            logging.getLogger("nearword").info(f"Chosen for this corpus: {as_flags(chosen)}")
        return replace(self, settings={**self.settings, **chosen})

    def recipe(self) -> dict[str, Any]:
        """Every setting that decides the vectors, for the manifest."""
        run = {"seed": self.seed, "deterministic": self.deterministic, "device": self.device}
        run |= {"textbook": self.textbook, "replicates": self.replicates}
        parent = self.parent.record() if self.parent else {}
        return self.settings | asdict(self.reading) | run | parent


def make_plan(paths: str | Sequence[str], options: Options) -> Plan:
    """Check the options of `train`, and complete them with defaults."""
    if unknown := options.keys() - Options.__annotations__:
        raise TypeError(f"train() has no option called {', '.join(sorted(unknown))}")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"metadata", "where", "require"}:
        given[name] = tuple(_listed(given[name]))
    for name in given.keys() & {"metadata_table", "work_dir"}:
        given[name] = os.fspath(given[name])
    algorithm = given.pop("algorithm", "sgns")
    parent = _parent(given)
    settings = _take(given, Settings)
    plan = Plan(
        paths=_listed(paths),
        algorithm=algorithm,
        settings=_settings(algorithm, settings),
        given=frozenset(settings),
        tokenizer=_tokenizer(given, parent),
        reading=CorpusOptions(**_take(given, CorpusOptions)),
        requirements=[parse_requirement(text) for text in given.pop("require", ())],
        parent=parent,
        threads=given.pop("threads", usable_cores()),
        **given,
    )
    _check_device(plan)
    if parent:
        _check_continuing(plan)
    return plan


def _parent(given: dict[str, Any]) -> Parent | None:
    """Open the model that `init` names, and take its dimension."""
    freeze = bool(given.pop("freeze", False))
    if "init" not in given:
        if freeze:
            raise InvalidRequest(
                "--freeze holds the words of another model still. Name it with --init.", "freeze"
            )
        return None
    parent = Parent.open(given.pop("init"), freeze=freeze)
    dim = parent.model.space.dim
    if given.setdefault("dim", dim) != dim:
        raise InvalidRequest(
            f"--dim is {given['dim']}, and the model of --init has {dim} dimensions. "
            "Leave out --dim.",
            "dim",
        )
    return parent


def _tokenizer(given: dict[str, Any], parent: Parent | None) -> Tokenizer:
    """The tokenizer that was asked for, or else a trained parent's, so that its words recur."""
    kind, pattern = given.pop("tokenizer", None), given.pop("token_pattern", None)
    keep_case = given.pop("keep_case", False)
    if parent and not (kind or pattern or keep_case or parent.model.space.imported):
        return parent.model.space.tokenizer
    return Tokenizer(kind or "words", keep_case, pattern)


def _check_continuing(plan: Plan) -> None:
    if find_algorithm(plan.algorithm).fit_from is None:
        able = [name for name in NAMES if find_algorithm(name).fit_from]
        raise InvalidRequest(
            f"--init trains on with {' or '.join(able)}, not {plan.algorithm}. Choose one of "
            "those: the model that it starts from may be of any algorithm.",
            "init",
        )
    for name in sorted(MOVING_SETTINGS):
        if plan.settings[name]:
            raise InvalidRequest(
                f"{flag(name)} would move the vectors out of the space that --init keeps. "
                "Leave out one of them.",
                name,
            )
    if plan.device != CPU or plan.scheduler is not None:
        raise InvalidRequest(
            "--init trains on this machine's CPU. Leave out --device and --scheduler.", "init"
        )


def _check_device(plan: Plan) -> None:
    device = plan.device
    if device == CPU:
        return
    if device != TORCH_ON_CPU and not CUDA.fullmatch(device):
        raise InvalidRequest(
            f"--device is {device!r}; choose one of cpu, cuda, cuda:N, {TORCH_ON_CPU}.", "device"
        )
    if find_algorithm(plan.algorithm).torch_fit is None:
        raise InvalidRequest(
            f"--device {device} trains {' and '.join(torch_algorithms())}, not {plan.algorithm}. "
            "Leave out --device, or choose one of those.",
            "device",
        )
    if plan.deterministic and device != TORCH_ON_CPU:
        raise InvalidRequest(
            "A GPU adds up its updates in no fixed order, so --deterministic cannot hold with "
            f"--device {device}. Leave out one of them.",
            "device",
        )


def _listed(values: str | Sequence[str]) -> list[str]:
    return [os.fspath(v) for v in ([values] if isinstance(values, str | os.PathLike) else values)]


def _take(given: dict[str, Any], holder: type) -> dict[str, Any]:
    return {field.name: given.pop(field.name) for field in fields(holder) if field.name in given}


def _settings(algorithm: str, given: dict[str, Any]) -> dict[str, Any]:
    defaults = find_algorithm(algorithm).defaults
    if isinstance(given.get("memory"), str):
        given["memory"] = _parse_size(given["memory"])
    if "center" in given:
        given["center"] = bool(given["center"])
    for name, value in given.items():
        if name not in defaults:
            raise InvalidRequest(
                f"{algorithm} does not use {flag(name)}. "
                f"Its settings are {', '.join(map(flag, defaults))}.",
                name,
            )
        check_setting(name, value)
    return {**defaults, **given}


def _parse_size(size: str) -> int:
    match = SIZE.fullmatch(size.strip())
    if match is None:
        raise InvalidRequest(f"--memory is {size!r}; give a size such as 512MB or 4GB.", "memory")
    return int(float(match[1]) * 1024 ** (1 + "kmgt".index(match[2].lower())))


def _check_range(name: str, value: int, low: int, high: int) -> None:
    if not low <= value <= high:
        raise InvalidRequest(
            f"{flag(name)} is {value}; give a number from {low} to {high:,}.", name
        )
