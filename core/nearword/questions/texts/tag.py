"""Tagging the words of texts: names, parts of speech, or whatever a tagger was taught."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from nearword.parts.loaded import AskedModel
from nearword.parts.span_finders import TAGGER, choose, open_tagger
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Name, Texts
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
def tag(
    model: AskedModel,
    texts: Annotated[Texts, "The texts to tag, of any length."],
    *,
    tagger: Annotated[Name | None, "The tagger to use, if the model has several."] = None,
) -> Tagging:
    """Tag the words of texts, such as with names or parts of speech."""
    name = choose(model, TAGGER, tagger)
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
