"""Adding a language model to a model."""

import logging
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge

from nearword.files.in_memory import Data
from nearword.parts.kinds import STANDALONE
from nearword.runtime.arrays import Floats
from nearword.runtime.environment import require, usable_cores
from nearword.runtime.errors import InvalidRequest, TrainingFailed
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Directory, Metavar, Name
from nearword.runtime.progress import Progress, Step
from nearword.runtime.progress_bar import in_notebook
from nearword.runtime.tabular import Columns, Tabular
from nearword.text.tokenizer import VERBATIM, Tokenizer
from nearword.text_models.language.causal import PRETRAINED
from nearword.text_models.language.lstm import Lstm
from nearword.text_models.language.stored import ARCHITECTURE, PREFIX, is_bounded
from nearword.text_models.language.tokenizer import SPECIAL, UNKNOWN, LineTokenizer, Unit
from nearword.vectors.space import Space
from nearword_trainer.classifier.dataset import DataInMemory, opened_data
from nearword_trainer.language.dataset import TokenDataset, make_dataset, read_splits
from nearword_trainer.named_parts import (
    DataEncoding,
    Replace,
    Seed,
    TextColumn,
    adding_part,
    log_added,
)
from nearword_trainer.runtime.run import Stopwatch
from nearword_trainer.runtime.settings import Epochs
from nearword_trainer.runtime.torch_process import TorchProcess

# A batch is too small to share among many.
MAX_THREADS = 4
EMBEDDING_DIM, EMBEDDING_STD = 128, 0.1
# Unless told otherwise, as many epochs as read about this many tokens, and at least one.
TOKEN_BUDGET, MAX_DEFAULT_EPOCHS = 3_000_000, 6

log = logging.getLogger("nearword")


@dataclass(frozen=True)
class Perplexity:
    """The perplexity of the LSTM and of the bigram baseline on one held-out split.

    Both are over the same `tokens`, line ends included. `unknown` is the share scored as `<unk>`.
    """

    tokens: int
    unknown: float
    perplexity: float
    bigram_perplexity: float


@dataclass(frozen=True)
class TrainedLanguageModel(Tabular):
    """What `train_lm` made, with its scores and cost.

    `from_vectors` counts the words whose embeddings started from the model's vectors.
    `scores` has `dev`, and `test` where the data came with one.
    """

    name: str
    unit: str
    trained_on: str
    tokens: int
    vocabulary: int
    from_vectors: int
    epochs: int
    scores: dict[str, Perplexity]
    seconds: float
    core_seconds: float

    def _columns(self) -> Columns:
        columns = super()._columns()
        return {"split": columns.pop("name")} | columns


@operation
def train_lm(
    directory: Directory,
    data: Annotated[
        Data, "Text, a table, or the Stanford Sentiment Treebank; - for stdin.", Metavar("PATH")
    ],
    *,
    unit: Annotated[Unit, "What to predict.", Metavar("UNIT")] = "word",
    name: Annotated[Name | None, "What to call it. Default: its unit."] = None,
    text_column: Annotated[TextColumn, "A table's column of text."] = None,
    encoding: DataEncoding = None,
    epochs: Annotated[
        Epochs | None,
        f"Passes over the text. Default: 1 to {MAX_DEFAULT_EPOCHS}, by its size.",
    ] = None,
    random_start: Annotated[bool, "Start from random embeddings, not the model's vectors."] = False,
    threads: Annotated[
        int | None, f"Training threads. Default: every usable core, up to {MAX_THREADS}.", Ge(1)
    ] = None,
    seed: Seed = 1,
    overwrite: Replace = False,
    progress: Progress = in_notebook,
) -> TrainedLanguageModel:
    """Train a language model that predicts the next word or character.

    It is an LSTM, trained on the lines of `data`. That may also be a table or Series in memory, or
    lists of tokens, which are kept as they are.
    """
    stopwatch, name = Stopwatch(), unit if name is None else name
    if name == PRETRAINED:
        raise InvalidRequest(
            f"name is {name!r}, which means a transformer. Choose another.", "name"
        )
    threads = min(threads or usable_cores(), MAX_THREADS)
    require("torch", "Training a language model")
    with (
        opened_data(data, "data", text_column=text_column, encoding=encoding) as source,
        adding_part(directory, "lm", name, overwrite) as draft,
    ):
        space = Space.open(draft.preview())
        is_split = isinstance(source, DataInMemory) and source.holds_tokens
        rule = Tokenizer(VERBATIM) if is_split else space.tokenizer
        tokenizer = LineTokenizer(unit, Tokenizer(rule.kind, rule.keep_case, rule.pattern))
        progress(Step("Reading the text"))
        dataset = make_dataset(
            read_splits(source, tokenizer.tokenizer), tokenizer, source.recorded().path
        )
        start = space if unit == "word" and not random_start else None
        embedding, from_vectors = _initial_embedding(dataset.tokens, start, seed)
        epochs = epochs or _default_epochs(len(dataset.train))
        lstm, losses = _fit(dataset, embedding, epochs, seed, threads, progress)
        sizes = len(dataset.train), len(dataset.tokens), from_vectors, epochs
        scores = _scores(lstm, dataset)
        cost = stopwatch.read()
        trained = TrainedLanguageModel(
            name, unit, source.name, *sizes, scores, cost["seconds"], cost["core_seconds"]
        )
        provenance = {"data": asdict(source.recorded()), "seed": seed, "dev_losses": losses}
        meta = {"architecture": ARCHITECTURE, STANDALONE: True, **tokenizer.meta(), **provenance}
        draft.put(
            PREFIX + name, {"tokens": dataset.tokens, **lstm._asdict()}, asdict(trained) | meta
        )
    _log_summary(trained)
    return trained


def _default_epochs(tokens: int) -> int:
    return min(max(1, round(TOKEN_BUDGET / tokens)), MAX_DEFAULT_EPOCHS)


def _initial_embedding(tokens: Sequence[str], space: Space | None, seed: int) -> tuple[Floats, int]:
    """The embedding to start from, and how many of its rows are `space`'s vectors, not random."""
    shape = len(tokens), EMBEDDING_DIM
    embedding = np.random.default_rng(seed).normal(0, EMBEDDING_STD, shape).astype(np.float32)
    rows = np.array([-1 if space is None else _vector_row(space, token) for token in tokens])
    if space is None or np.count_nonzero(found := rows >= 0) < 2:
        return embedding, 0
    vectors = space.unit(rows[found])
    vectors -= vectors.mean(axis=0)
    if space.dim > EMBEDDING_DIM:
        vectors = vectors @ np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -EMBEDDING_DIM:]
    embedding[found, : space.dim] = vectors * (EMBEDDING_STD / max(vectors.std(), 1e-6))
    return embedding, len(vectors)


def _vector_row(space: Space, token: str) -> int:
    """A token's row in `space`, or -1. Cased vectors may hold only `Paris` or `DVD`."""
    word = token.removeprefix("'")
    spellings = () if token in SPECIAL else (token, word, word.title(), word.upper())
    return next((row for row in map(space.vocabulary.find, spellings) if row is not None), -1)


def _fit(
    dataset: TokenDataset,
    embedding: Floats,
    epochs: int,
    seed: int,
    threads: int,
    progress: Progress,
) -> tuple[Lstm, list[float]]:
    total = epochs * len(dataset.train)

    def report(share: float, loss: float | None) -> None:
        progress(Step("Training the language model", int(share * total), total, "tokens", loss))

    with TorchProcess("trains the language model", threads) as process:
        arguments = (dataset, embedding, epochs, seed)
        lstm, losses = process.call(f"{__package__}.network:train", *arguments, report=report)
    if not is_bounded(lstm) or not all(map(math.isfinite, losses)):
        raise TrainingFailed("The language model's training diverged. Try another `seed`.")
    report(1, None)
    return lstm, [round(loss, 4) for loss in losses]


def _scores(lstm: Lstm, dataset: TokenDataset) -> dict[str, Perplexity]:
    """Score the held-out splits with the stored weights, not the network that they came from."""
    from nearword_trainer.language.bigram import Bigram  # It loads scipy, and `--help` should not.

    bigram = Bigram(dataset.train, dataset.held_out["dev"], len(dataset.tokens))
    scores = {}
    for split, stream in dataset.held_out.items():
        scores[split] = Perplexity(
            tokens=len(stream),
            unknown=round(float((stream == UNKNOWN).mean()), 4),
            perplexity=round(math.exp(lstm.losses(stream).mean()), 4),
            bigram_perplexity=round(math.exp(bigram.losses(stream).mean()), 4),
        )
    return scores


def _log_summary(trained: TrainedLanguageModel) -> None:
    started = f" ({trained.from_vectors:,} started from vectors)" if trained.from_vectors else ""
    size = f"a vocabulary of {trained.vocabulary:,}{started}, {trained.epochs} × {trained.tokens:,}"
    part = f"language model {trained.name!r}, with {size} tokens,"
    log_added(part, trained.seconds, trained.core_seconds)
    dev = trained.scores["dev"]
    if dev.perplexity >= dev.bigram_perplexity:
        log.warning("A bigram model predicts this text as well. Give more text or more `epochs`.")
