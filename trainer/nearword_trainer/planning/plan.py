"""The options of a training run, checked and completed before any work starts."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from nearword.runtime.arrays import Ints
from nearword.runtime.environment import usable_cores
from nearword.runtime.errors import InvalidRequest
from nearword.text.tokenizer import Tokenizer
from nearword_trainer.algorithms import NAMES, find_algorithm, torch_algorithms
from nearword_trainer.algorithms.tuning import CorpusSize
from nearword_trainer.corpus.options import CorpusOptions, TokenizerOptions
from nearword_trainer.planning.options import CPU, TORCH_ON_CPU, RunOptions, take_options
from nearword_trainer.planning.parent import Parent
from nearword_trainer.planning.requirements import Requirement, parse_requirement
from nearword_trainer.runtime.settings import Settings, memory_bytes

# They would move the vectors out of the space of the model that `init` names.
MOVING_SETTINGS = frozenset({"center", "context_weight", "ppmi_weight"})
# Vectors that are already good need no higher rate.
UNTUNED_WITH_INIT = MOVING_SETTINGS | {"learning_rate"}
# These get a replicate by default: their intervals have been calibrated.
REPLICATED = frozenset({"sgns", "cbow", "subword", "glove", "ppmi"})
MAX_REPLICATED_TOKENS = 50_000_000
CUDA = re.compile(r"cuda(:(0|[1-9][0-9]?))?")

# The keywords that `train` was given. Each has been checked against its own declaration.
Options = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Plan(RunOptions):
    """A training run's options, checked, with every default filled in.

    `given` names the settings that the user gave. `tuned` chooses the others from the corpus.
    """

    paths: list[str]
    settings: dict[str, Any]
    given: frozenset[str]
    tokenizer: Tokenizer
    reading: CorpusOptions
    requirements: list[Requirement]
    parent: Parent | None
    threads: int
    replicates: int = 0
    replicates_given: bool = False
    corpus_name: str | None = None

    def __post_init__(self) -> None:
        if self.work_dir is not None and self.scheduler is None:
            raise InvalidRequest(
                "`work_dir` is for a cluster's working files. Add `scheduler`, or leave it out.",
                "work_dir",
            )

    def tuned(self, counts: Ints, models: int = 1) -> "Plan":
        """The plan with the settings that suit a corpus with these word counts, which it logs.

        A corpus that is divided among several `models` gets one set of settings, so that they stay
        comparable: those of an average share.
        """
        if self.textbook:
            return self
        shares = counts / models
        size = CorpusSize.of(shares[shares >= self.reading.min_count][: self.reading.max_vocab])
        settings, replicates = self._chosen_settings(size), self._chosen_replicates(size)
        if chosen := settings | ({"replicates": replicates} if replicates else {}):
            keywords = " ".join(map(_as_keyword, chosen, chosen.values()))
            logging.getLogger("nearword").info(f"Chosen for this corpus: {keywords}")
        return replace(
            self, settings=self.settings | settings, replicates=self.replicates or replicates
        )

    def _chosen_settings(self, size: CorpusSize) -> dict[str, float]:
        tune = find_algorithm(self.algorithm).tune
        fixed = self.given | (UNTUNED_WITH_INIT if self.parent else frozenset())
        chosen = tune(size, {name: self.settings[name] for name in fixed}) if tune else {}
        if self.scheduler is not None and not (self.deterministic or self.replicates):
            fixed |= {"ppmi_weight"}  # It would keep the model from being divided among workers.
        return {name: value for name, value in chosen.items() if name not in fixed}

    def _chosen_replicates(self, size: CorpusSize) -> int:
        """One, unless the user gave a number or a replicate would mislead or cost too much."""
        # A replicate would keep a cluster from dividing the model, and misses a parent's errors.
        if self.replicates_given or self.scheduler is not None or self.parent:
            return 0
        return int(self.algorithm in REPLICATED and size.tokens <= MAX_REPLICATED_TOKENS)

    def recipe(self) -> dict[str, Any]:
        """Every setting that decides the vectors, for the manifest."""
        run = {"seed": self.seed, "deterministic": self.deterministic, "device": self.device}
        run |= {"textbook": self.textbook, "replicates": self.replicates}
        parent = self.parent.record() if self.parent else {}
        return self.settings | asdict(self.reading) | run | parent


def make_plan(paths: Sequence[str], options: Options) -> Plan:
    """Check the options of `train` against each other, and complete them with defaults."""
    given = {"threads": usable_cores(), **options}
    settings = take_options(given, Settings)
    tokenizing = TokenizerOptions(**take_options(given, TokenizerOptions))
    reading = CorpusOptions(**take_options(given, CorpusOptions))
    run = RunOptions(**given)
    parent = _parent(run, settings)
    required = [run.require] if isinstance(run.require, str) else run.require
    given["replicates"] = run.replicates or 0
    plan = Plan(
        paths=list(paths),
        settings=_settings(run.algorithm, settings),
        given=frozenset(settings),
        tokenizer=_tokenizer(tokenizing, parent),
        reading=reading,
        requirements=list(map(parse_requirement, required)),
        parent=parent,
        replicates_given=run.replicates is not None,
        **given,
    )
    _check_device(plan)
    if parent:
        _check_continuing(plan)
    return plan


def _parent(run: RunOptions, settings: dict[str, Any]) -> Parent | None:
    """Open the model that `init` names, and put its dimension in `settings`."""
    if run.init is None:
        if run.freeze:
            raise InvalidRequest(
                "`freeze` holds the words of another model still. Name it with `init`.", "freeze"
            )
        return None
    parent = Parent.open(run.init, freeze=run.freeze)
    dim = parent.model.space.dim
    if settings.setdefault("dim", dim) != dim:
        raise InvalidRequest(
            f"dim is {settings['dim']}, and the model of `init` has {dim} dimensions. "
            "Leave out `dim`.",
            "dim",
        )
    return parent


def _tokenizer(tokenizing: TokenizerOptions, parent: Parent | None) -> Tokenizer:
    """The tokenizer that was asked for, or else a trained parent's, so that its words recur."""
    if parent and tokenizing == TokenizerOptions() and not parent.model.space.imported:
        return parent.model.space.tokenizer
    return tokenizing.build()


def _check_continuing(plan: Plan) -> None:
    if find_algorithm(plan.algorithm).fit_from is None:
        able = [name for name in NAMES if find_algorithm(name).fit_from]
        raise InvalidRequest(
            f"`init` trains on with {' or '.join(able)}, not {plan.algorithm}. Choose one of "
            "those: the model that it starts from may be of any algorithm.",
            "init",
        )
    for name in sorted(MOVING_SETTINGS):
        if plan.settings[name]:
            raise InvalidRequest(
                f"`{name}` would move the vectors out of the space that `init` keeps. "
                "Leave out one of them.",
                name,
            )
    if plan.device != CPU or plan.scheduler is not None:
        raise InvalidRequest(
            "`init` trains on this machine's CPU. Leave out `device` and `scheduler`.", "init"
        )


def _check_device(plan: Plan) -> None:
    device = plan.device
    if device == CPU:
        return
    if device != TORCH_ON_CPU and not CUDA.fullmatch(device):
        raise InvalidRequest(
            f"device is {device!r}; choose one of cpu, cuda, cuda:N, {TORCH_ON_CPU}.", "device"
        )
    if find_algorithm(plan.algorithm).torch_fit is None:
        raise InvalidRequest(
            f'`device="{device}"` '
            f"trains {' and '.join(torch_algorithms())}, not {plan.algorithm}. "
            "Leave out `device`, or choose one of those.",
            "device",
        )
    if plan.deterministic and device != TORCH_ON_CPU:
        raise InvalidRequest(
            "A GPU adds up its updates in no fixed order, so `deterministic` cannot hold with "
            f'`device="{device}"`. Leave out one of them.',
            "device",
        )


def _settings(algorithm: str, given: dict[str, Any]) -> dict[str, Any]:
    """The algorithm's defaults, overruled by the `given` settings."""
    defaults = find_algorithm(algorithm).defaults
    for name in given:
        if name not in defaults:
            used = ", ".join(f"`{setting}`" for setting in defaults)
            raise InvalidRequest(
                f"{algorithm} does not use `{name}`. Its settings are {used}.", name
            )
    sizes = {"memory": memory_bytes(given["memory"])} if "memory" in given else {}
    return {**defaults, **given, **sizes}


def _as_keyword(name: str, value: float) -> str:
    return f"`{name}={value}`" if isinstance(value, bool) else f"`{name}={value:g}`"
