"""Every use of some words as a table, for people's own models."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge

from nearword.parts.loaded import AskedModel
from nearword.questions.groups.embedding import MAX_USES, UseEmbedder
from nearword.questions.groups.options import UseOptions, as_list
from nearword.questions.groups.selection import selected_documents
from nearword.questions.groups.uses import Target
from nearword.runtime.arrays import Floats
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Word, Words
from nearword.runtime.tabular import Tabular


@dataclass(frozen=True)
class Use:
    """One use of `word`, spelt `form`. It is `passage[start:end]`, unless it spans two lines."""

    word: str
    form: str
    document: int
    passage: str | None
    start: int | None
    end: int | None
    metadata: dict[str, str]
    vector: list[float]


@dataclass(frozen=True)
class UseTable(Tabular):
    """Uses in the corpus's order, word by word, with the vectors that a regression tests.

    `counts` has each word's number of uses, and `warnings` says which were left out.
    """

    uses: list[Use]
    counts: dict[str, int]
    warnings: list[str]

    @property
    def vectors(self) -> Floats:
        """The uses' vectors as a matrix."""
        return np.array([use.vector for use in self.uses], np.float32)


@operation(options=[UseOptions])
def uses(
    model: AskedModel,
    words: Annotated[Word | Words, "Words, phrases or patterns such as immigr*."],
    *,
    max_uses: Annotated[int, "Sample this many uses of a commoner word.", Ge(1)] = MAX_USES,
    **options: Any,
) -> UseTable:
    """Give each use of some words with its passage, its document's metadata and its vector.

    Example:
        >>> speeches.uses(["bank"]).to_pandas()["metadata_party"].nunique()
        2
    """
    reading = UseOptions(**options)
    targets = {word: Target.parse(model.space, word) for word in as_list(words)}
    selected = selected_documents(model, reading)
    embedder = UseEmbedder.open(model, list(targets.values()), reading)
    text, rows, counts, warnings = embedder.text, [], {}, []
    for word, target in targets.items():
        found = embedder.read(target, selected, max_uses)
        counts[word] = found.found
        if len(found.places) < found.found or not found.found:
            warnings.append(
                f"{len(found.places):,} of the {found.found:,} uses of {word!r} are given, and "
                f"{found.without_context:,} had no known word near."
            )
        for span, document, vector in zip(
            found.spans(), found.documents.tolist(), found.vectors.tolist(), strict=True
        ):
            passage = text.quote(span)
            quoted, start, end = None, None, None
            if passage:
                quoted, start, end = passage.text, passage.matches[0].start, passage.matches[0].end
            form, metadata = text.spelling(*span), text.stored.metadata(document)
            rows.append(Use(word, form, document, quoted, start, end, metadata, vector))
    return UseTable(rows, counts, warnings + embedder.warnings)
