"""A model's tagger on a CoNLL file, its reader on a SQuAD file, and both against transformers.

    python -m benchmarks.spans MODEL --conll en_ewt-ud-test.conllu --squad xquad.en.json
    python -m benchmarks.spans MODEL --conll FILE --peer dslim/bert-base-NER --every 20

`--peer` names the transformer that was attached, and adds the share of answers equal to its own.
"""

import argparse
import multiprocessing
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import nearword
from benchmarks.report import print_markdown
from nearword.files import find_sources
from nearword_trainer.answering.squad import Question, read_squad, score_answers
from nearword_trainer.tagging.conll import read_conll, score_spans


def peer_spans(name: str, texts: Sequence[str]) -> list[Any]:
    import transformers

    pipeline = transformers.pipeline("token-classification", name, aggregation_strategy="first")
    return [[(s["start"], s["end"], s["entity_group"]) for s in pipeline(text)] for text in texts]


def peer_answers(name: str, questions: Sequence[Question]) -> list[str]:
    """The context from the likeliest start to the likeliest end."""
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model, answers = transformers.AutoModelForQuestionAnswering.from_pretrained(name), []
    for question in questions:
        inputs = tokenizer(question.text, question.context, truncation=True, return_tensors="pt")
        output = model(**inputs)
        first, last = (inputs.token_to_chars(logits.argmax()) for logits in output[:2])
        answers.append(question.context[first.start : last.end] if first and last else "")
    return answers


def agreement(ours: Sequence[Any], peer: Any, *arguments: Any) -> float:
    # torch must not share a process with faiss.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return fmean(a == b for a, b in zip(ours, pool.apply(peer, arguments), strict=True))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("model")
    options.add_argument("--conll")
    options.add_argument("--squad")
    options.add_argument("--peer")
    options.add_argument("--every", type=int, default=1, help="score only each Nth example")
    given = options.parse_args()
    model, rows = nearword.load(given.model), []
    if given.conll:
        sentences = read_conll(find_sources([given.conll]), "utf-8", None)[:: given.every]
        texts = [sentence.text for sentence in sentences]
        found = [result.spans for result in model.tag(texts).results]
        scores = score_spans(sentences, found)
        if given.peer:
            ours = [[(span.start, span.end, span.label) for span in spans] for spans in found]
            scores["agreement"] = agreement(ours, peer_spans, given.peer, texts)
        rows += [["tagger", f"{len(texts):,}", name, f"{x:.1%}"] for name, x in scores.items()]
    if given.squad:
        questions = read_squad(find_sources([given.squad]), "utf-8")[:: given.every]
        answers = [model.answer(q.text, q.context, k=1).answers[0].text for q in questions]
        scores = score_answers(questions, answers)
        if given.peer:
            scores["agreement"] = agreement(answers, peer_answers, given.peer, questions)
        rows += [["reader", f"{len(answers):,}", name, f"{x:.1%}"] for name, x in scores.items()]
    print_markdown(["Part", "Examples", "Measure", "Score"], rows)


if __name__ == "__main__":
    main()
