"""What a model is and how it was made."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nearword.model import Model


@dataclass(frozen=True)
class IndexInfo:
    """`recall` is recall@10 on sampled words; `precomputed` counts words with stored neighbours."""

    kind: str
    recall: float
    precomputed: int


@dataclass(frozen=True)
class Info:
    """`parts` describes each optional part, a classifier's scores included."""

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


def info(model: Model) -> Info:
    manifest = model.snapshot.manifest
    parts = {name: part.meta for name, part in manifest.parts.items() if name != "vectors"}
    index = parts.pop("index")
    return Info(
        name=model.name,
        version=manifest.version,
        created=manifest.created,
        words=len(model.space),
        dim=model.space.dim,
        algorithm=manifest.origin.algorithm,
        settings=manifest.origin.settings,
        tokenizer=manifest.origin.tokenizer,
        corpus=manifest.origin.corpus,
        training=manifest.origin.training,
        index=IndexInfo(index["kind"], index["recall"], index.get("precomputed", 0)),
        parts=parts,
    )
