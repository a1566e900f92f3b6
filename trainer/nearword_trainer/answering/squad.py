"""Reading questions in SQuAD's JSON (Rajpurkar et al. 2016), and scoring answers as it does."""

import json
import logging
import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from nearword.files import Source
from nearword.runtime.errors import InvalidFile

PUNCTUATION = str.maketrans("", "", string.punctuation)
ARTICLES = re.compile(r"\b(a|an|the)\b")


class Question(NamedTuple):
    """A question about `context`, and its accepted `answers`, of which there may be none.

    `span` is where the first of them stands.
    """

    text: str
    context: str
    answers: list[str]
    span: tuple[int, int] | None


def read_squad(sources: Sequence[Source], encoding: str) -> list[Question]:
    """Read SQuAD 1.1 or 2.0, or its flat form with a JSON object for each question."""
    questions = []
    for source in sources:
        with source.open_text(encoding=encoding) as file:
            content = file.read()
        try:
            questions += [_question(*row) for row in _rows(content)]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
            raise InvalidFile(
                f"{source.name} is not in SQuAD's format ({cause}). It needs data, paragraphs, "
                "context and qas, each with a question and answers of text and answer_start.",
                "data",
            ) from error
    usable = [q for q in questions if q.text and q.context.strip() and (q.span or not q.answers)]
    if not any(question.span for question in usable):
        raise InvalidFile("No question has an answer that is in its context. Check `data`.", "data")
    if skipped := len(questions) - len(usable):
        logging.getLogger("nearword").warning(
            f"Skipped {skipped:,} questions that are empty, or whose answer is not in the context."
        )
    return usable


def score_answers(questions: Sequence[Question], given: Sequence[str]) -> dict[str, float]:
    """Exact match and F1 over words, each against the best of a question's accepted answers."""
    pairs = [
        (_words(answer), list(map(_words, question.answers)))
        for question, answer in zip(questions, given, strict=True)
    ]
    return {
        "exact_match": fmean(answer in accepted for answer, accepted in pairs),
        "f1": fmean(max(_f1(answer, true) for true in accepted) for answer, accepted in pairs),
    }


def _rows(content: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each question's context and its own object."""
    try:
        whole = json.loads(content)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        whole = [json.loads(line) for line in content.split("\n") if line.strip()]
    for entry in whole["data"] if isinstance(whole, dict) else whole:
        for paragraph in entry.get("paragraphs", [entry]):
            yield from (
                (paragraph["context"], asked) for asked in paragraph.get("qas", [paragraph])
            )


def _question(context: str, asked: dict[str, Any]) -> Question:
    listed = asked["answers"]
    if isinstance(listed, dict):
        pairs = list(zip(listed["text"], listed["answer_start"], strict=True))
    else:
        pairs = [(answer["text"], answer["answer_start"]) for answer in listed]
    answers, span = [text.strip() for text, _ in pairs], None
    # Tools count offsets in different units, so the occurrence nearest the stated one is taken.
    if answers and answers[0]:
        starts = [found.start() for found in re.finditer(f"(?={re.escape(answers[0])})", context)]
        if starts:
            start = min(starts, key=lambda start: abs(start - int(pairs[0][1])))
            span = start, start + len(answers[0])
    return Question(asked["question"].strip(), context.rstrip(), answers, span)


def _words(answer: str) -> list[str]:
    return ARTICLES.sub(" ", answer.lower().translate(PUNCTUATION)).split()


def _f1(given: list[str], true: list[str]) -> float:
    shared = (Counter(given) & Counter(true)).total()
    return 2 * shared / (len(given) + len(true)) if shared else 0.0
