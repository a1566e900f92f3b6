"""Tagging the words of texts: names, parts of speech, or whatever a tagger was taught."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.parts.span_finders import TAGGER, choose, open_tagger
from nearword.runtime.operation import operation
from nearword.runtime.tabular import Tabular
from nearword.text_models.classifiers.tags import Span, TaggedWord, join_spans

BATCH_SIZE = 512


@dataclass(frozen=True)
class TaggedText:
    """The spans of one text, in order."""

    spans: list[Span]


@dataclass(frozen=True)
class Tagging(Tabular, by="input"):
    """A tagger's spans for each text, in their order."""

    tagger: str
    trained_on: str
    results: list[TaggedText]


@operation
def tag(model: LoadedModel, texts: Sequence[str], *, tagger: str | None = None) -> Tagging:
    """Tag texts of any length. `tagger` is needed only if the model has several."""
    name, texts = choose(model, TAGGER, tagger), list(texts)
    remote, meta = model.opened(open_tagger, name), model.snapshot.meta(f"{TAGGER}.{name}")
    tags, results = meta["labels"], []
    for at in range(0, len(texts), BATCH_SIZE):
        batch = texts[at : at + BATCH_SIZE]
        for text, (starts, ends, labels, scores) in zip(
            batch, remote.call("tag", batch), strict=True
        ):
            if labels.max(initial=0) >= len(tags) or not np.isfinite(scores).all():
                raise model.snapshot.damaged(f"the files of the tagger {name!r} disagree")
            named = [tags[label] for label in labels]
            words = map(TaggedWord, starts.tolist(), ends.tolist(), named, scores.tolist())
            results.append(TaggedText(join_spans(text, words, tags)))
    return Tagging(name, meta["trained_on"], results)
