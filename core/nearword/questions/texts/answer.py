"""Answering a question with a span of a passage, given or found in the model's kept text."""

import math
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le

from nearword.parts.kept_text import PART as KEPT_TEXT
from nearword.parts.loaded import AskedModel
from nearword.parts.span_finders import READER, choose, open_reader
from nearword.questions.texts.retrieval import retrieve
from nearword.runtime.errors import InvalidRequest, MissingPart
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Name, Served, Text
from nearword.runtime.tabular import Tabular

MAX_ANSWERS = 20
PASSAGES_READ = 8
UNVERIFIED = (
    "These are candidates: the reader picks a span even where the text has no answer, and a high "
    "score does not show that it has one. Believe one only if its passage says so."
)


@dataclass(frozen=True)
class Answer:
    """A span that answers the question. `score` is its probability among all the spans read.

    `start` and `end` count Unicode code points of the context as sent. With no context they index
    `passage`, which is from `document` of the kept text.
    """

    text: str
    start: int
    end: int
    score: float
    passage: str | None = None
    document: int | None = None
    metadata: dict[str, str] | None = None


@dataclass(frozen=True)
class Answers(Tabular):
    """Answers that do not overlap, the likeliest first.

    There are none if the kept text has no word of the question. `verdict` says how far to believe
    them.
    """

    reader: str
    trained_on: str
    answers: list[Answer]
    verdict: str = UNVERIFIED


@operation
def answer(
    model: AskedModel,
    question: Annotated[Text, "The question.", Served(1_000)],
    context: Annotated[Text | None, "The passage to read. Default: search the kept text."] = None,
    *,
    k: Annotated[int, "How many answers to list.", Ge(1), Le(MAX_ANSWERS)] = 3,
    reader: Annotated[Name | None, "The reader to use, if the model has several."] = None,
) -> Answers:
    """Find a question's answer in a passage of any length, or in the model's kept text."""
    if not question.strip():
        raise InvalidRequest("question is empty. Ask something.", "question")
    if context is not None and not context.strip():
        raise InvalidRequest(
            "context is empty. Give a passage, or leave it out to search the kept text.", "context"
        )
    name = choose(model, READER, reader)
    if context is None and not model.snapshot.has(KEPT_TEXT):
        raise MissingPart(
            f"The model {model.name!r} does not hold its corpus. Give a passage as `context`, "
            "or train it with `nearword train --keep-text`.",
            "context",
        )
    cited = [] if context else retrieve(model, question, PASSAGES_READ)
    passages = [context] if context else [passage.text for passage in cited]
    answers = []
    for score, at, start, end in model.opened(open_reader, name).call(
        "answer", question, passages, k
    ):
        if not math.isfinite(score):
            raise model.snapshot.damaged(f"the weights of the reader {name!r} are not all finite")
        citation = cited[at] if cited else ()
        answers.append(Answer(passages[at][start:end], start, end, score, *citation))
    return Answers(name, model.snapshot.meta(f"{READER}.{name}")["trained_on"], answers)
