"""Describing a model: how it was made, and which words it has."""

from dataclasses import dataclass
from typing import Annotated, Any

from nearword.parts.loaded import AskedModel
from nearword.questions.words.methods import methods_paragraph
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Count,
    Name,
)
from nearword.runtime.tabular import Tabular
from nearword.store.privacy import file_name, without_folders
from nearword.vectors.phrases import JOINER


@dataclass(frozen=True)
class IndexInfo:
    """A model's search index.

    `recall` is recall@10 on sampled words; `precomputed` counts words with stored neighbours.
    """

    kind: str
    recall: float
    precomputed: int


@dataclass(frozen=True)
class Info:
    """A model's size, origin, index and optional parts.

    `parts` describes each optional part, a classifier's scores included. `methods`, where it was
    asked for, is a paragraph to cite, with its references.
    """

    name: str
    version: str
    created: str
    words: int
    dim: int
    algorithm: str
    settings: dict[str, Any]
    tokenizer: dict[str, Any]
    corpus: dict[str, Any] | None
    training: dict[str, Any] | None
    index: IndexInfo
    parts: dict[str, dict[str, Any]]
    methods: str | None = None


@operation
def info(
    model: AskedModel,
    *,
    methods: Annotated[
        bool, "Say how the model and its intervals were made, in a paragraph with references."
    ] = False,
) -> Info:
    """A model's size, settings, index, parts and scores."""
    manifest = model.snapshot.manifest
    parts = {
        name: _without_paths(part.meta)
        for name, part in manifest.parts.items()
        if name != "vectors"
    }
    # Older manifests hold whole paths.
    index, origin = parts.pop("index"), without_folders(manifest.origin)
    return Info(
        name=model.name,
        version=manifest.version,
        created=manifest.created,
        words=len(model.space),
        dim=model.space.dim,
        algorithm=origin.algorithm,
        settings=origin.settings,
        tokenizer=origin.tokenizer,
        corpus=origin.corpus,
        training=origin.training,
        index=IndexInfo(index["kind"], index["recall"], index.get("precomputed", 0)),
        parts=parts,
        methods=methods_paragraph(manifest) if methods else None,
    )


def _without_paths(meta: dict[str, Any]) -> dict[str, Any]:
    """A part's description, with only the name of each file that it was made from."""
    return {
        key: value | {"path": file_name(value["path"])}
        if isinstance(value, dict) and "path" in value
        else value
        for key, value in meta.items()
    }


@dataclass(frozen=True)
class RankedWord:
    """A vocabulary word, with its frequency.

    The commonest word has `rank` 1. `count` is null for imported files.
    """

    word: str
    rank: int
    count: int | None


@dataclass(frozen=True)
class RankedWords(Tabular):
    """Vocabulary words, the commonest first."""

    words: list[RankedWord]


@operation
def commonest(
    model: AskedModel, k: Count = 10, *, prefix: Annotated[Name, "What the words begin with."] = ""
) -> RankedWords:
    """The commonest words, or those with a prefix, as typed or as the tokenizer folds it."""
    vocabulary, counts = model.space.vocabulary, model.space.counts
    prefixes = {prefix, model.space.tokenizer.fold(prefix.strip())}
    prefixes |= {JOINER.join(start.split()) for start in prefixes}
    rows = sorted({row for start in prefixes for row in vocabulary.starting_with(start, k)})[:k]
    return RankedWords(
        [RankedWord(vocabulary[r], r + 1, None if counts is None else int(counts[r])) for r in rows]
    )
