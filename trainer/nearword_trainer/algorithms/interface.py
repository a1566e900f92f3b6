"""What an algorithm declares, and what its fit returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from nearword.runtime.arrays import Floats, Mask
from nearword.store.draft import Content
from nearword_trainer.algorithms.tuning import CorpusSize
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings

if TYPE_CHECKING:  # They load numba, which `--help` must not.
    from nearword_trainer.algorithms.architectures import Architecture
    from nearword_trainer.cooccurrence import Window


@dataclass(frozen=True)
class Fitted:
    """The result of training: one float32 row of `vectors` for each word of the corpus.

    `context` holds the output vectors, `losses` each epoch's mean, and `parts` the files of
    optional parts, which are stored in the model as they are.
    """

    vectors: Floats
    context: Floats | None = None
    losses: list[float] = field(default_factory=list)
    parts: Mapping[str, Mapping[str, Content]] = field(default_factory=dict)


@dataclass(frozen=True)
class Start:
    """Vectors to train on from: a row for each word of the corpus, which is zero unless `known`."""

    vectors: Floats
    known: Mask
    frozen: bool


@dataclass(frozen=True)
class DataParallel:
    """A cluster strategy: workers run a word2vec kernel on shards, and merge their updates."""

    architecture: "Architecture"


@dataclass(frozen=True)
class BlockParallel:
    """A cluster strategy: workers take GloVe's steps on blocks of the counts that share no row."""


@dataclass(frozen=True)
class ParallelCounting:
    """A cluster strategy: all workers count co-occurrences in `window`, and one runs `fit`."""

    window: Callable[[Settings], "Window"]


@dataclass(frozen=True)
class Algorithm:
    """An algorithm's settings, and how it runs on each back end.

    `defaults` are the textbook's settings, and say which it uses: giving any other is an error.
    `tune` chooses better ones for a corpus, in view of those that the user gave.
    `fit` trains on this machine's CPU.
    `fit_from` does so from another model's vectors. Without one, `init` is refused.
    `torch_fit` takes a torch device as well. It is written `module:name`, since only a child
    process may import torch. Without one, `device` is refused.
    `cluster` is how one model is divided among workers. Without one, a single worker runs `fit`.
    """

    defaults: Mapping[str, float]
    fit: Callable[[EncodedCorpus, Settings, Run], Fitted]
    tune: Callable[[CorpusSize, Mapping[str, float]], Mapping[str, float]] | None = None
    fit_from: Callable[[Start, EncodedCorpus, Settings, Run], Fitted] | None = None
    torch_fit: str | None = None
    cluster: DataParallel | BlockParallel | ParallelCounting | None = None
