"""The options of a training run, beside the algorithm's settings and the reading of the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any

from annotated_types import Ge, Le

from nearword import Model
from nearword.runtime.parameters import Directory, File, Metavar, Overwrite
from nearword.vectors.index.build import IndexKind
from nearword_trainer.algorithms import NAMES

# The devices that are no GPU: the compiled kernels, and the torch back end on a CPU.
CPU, TORCH_ON_CPU = "cpu", "torch-cpu"


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What is trained, where, and what is stored with it. Each field is a keyword of `train`."""

    algorithm: Annotated[str, f"One of {', '.join(NAMES)}."] = "sgns"
    textbook: Annotated[
        bool, "Train the plain algorithm, with fixed settings, not chosen ones."
    ] = False
    init: Annotated[
        Directory | Model | None, "Start from this model's vectors, and keep all of its words."
    ] = None
    freeze: Annotated[bool, "With `init`, train only the words that are new."] = False
    threads: Annotated[
        int | None, "Training threads. Default: every usable core.", Ge(1), Le(1024)
    ] = None
    device: Annotated[
        str,
        "cpu, or the experimental CUDA back end: cuda or cuda:N. "
        "torch-cpu runs that back end on a CPU.",
    ] = CPU
    scheduler: Annotated[
        str | None,
        'Experimental: train on this Dask cluster, or on a "local" one.',
        Metavar("ADDRESS"),
    ] = None
    work_dir: Annotated[
        File | None,
        "Experimental, with `scheduler`: a folder that every worker can reach. "
        "Default: inside `out`.",
        Metavar("URL"),
    ] = None
    seed: Annotated[int, "Seeds every random choice.", Ge(0), Le(2**63 - 1)] = 1
    deterministic: Annotated[bool, "Produce identical vectors on every run."] = False
    replicates: Annotated[
        int | None,
        "Also train this many models on resampled documents, for error bars. "
        "Default: 1, up to 50 million tokens.",
        Ge(0),
        Le(1000),
    ] = None
    keep_text: Annotated[
        bool, "Store the text in the model, for `nearword evidence` and `nearword senses`."
    ] = False
    index: IndexKind = "auto"
    overwrite: Overwrite = False
    require: Annotated[
        str | Sequence[Annotated[str, Metavar("FILE=SCORE")]],
        "Publish the model only if it reaches a score on an evaluation file, as in pairs.tsv=0.6.",
    ] = ()
    resume: Annotated[bool, "Continue a stopped run from its last checkpoint."] = False


@dataclass(frozen=True, kw_only=True)
class UpdateOptions:
    """How `train` keeps a model up to date."""

    update: Annotated[
        bool | None,
        "Add the corpus to the one that the model of `init` has read, instead of adapting the "
        "model to it. Default: if `out` is that model, or its tokens are ready-made.",
    ] = None
    retire: Annotated[
        Sequence[Annotated[str | int, Metavar("WORD")]],
        "Remove these words from the model of `init`, in an update.",
    ] = ()


def take_options(options: dict[str, Any], group: type) -> dict[str, Any]:
    """Remove from `options` those that are fields of the dataclass `group`, and return them."""
    return {f.name: options.pop(f.name) for f in fields(group) if f.name in options}
