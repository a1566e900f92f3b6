"""A model that can answer every question, though few of its answers mean anything."""

import json

import numpy as np

import nearword
from nearword.store.writer import amended_model
from nearword.vectors.space import lengths
from nearword_trainer import train_reader, train_tagger
from support.classifiers import with_classifier
from support.language import with_language_model


def with_every_part(directory):
    """Add made-up parts where a trained model has none."""
    vectors, random = nearword.load(directory).space.vectors, np.random.default_rng(0)
    columns = np.arange(vectors.shape[1], dtype=np.int32)
    noisy = (vectors * random.uniform(0, 2, (3, *vectors.shape))).astype(np.float32)
    replicates = {f"values-{number}": values for number, values in enumerate(noisy)}
    replicates |= {f"norms-{number}": lengths(values) for number, values in enumerate(noisy)}
    with amended_model(directory, "test") as draft:
        draft.put("context", {"values": noisy[0]})
        draft.put("dimensions", {"contexts": columns, "after": columns % 2 == 0})
        if "replicates" not in draft.parts:
            draft.put("replicates", replicates, {"count": len(noisy), "resampling": "given"})
    if "classifier.sentiment" not in draft.parts:
        with_classifier(directory)
    return with_language_model(directory)


def with_tagger_and_reader(directory, encoder):
    """Add both, each barely trained."""
    tags, questions = directory.with_name("tags.txt"), directory.with_name("questions.json")
    tags.write_text("".join(f"cat B-ANIMAL\nw{number} O\n\n" for number in range(20)))
    answers = [{"text": "cat", "answer_start": 0}]
    rows = [{"context": f"cat w{n}", "question": "he?", "answers": answers} for n in range(20)]
    questions.write_text(json.dumps(rows))
    train_tagger(directory, tags, encoder=encoder, epochs=1)
    train_reader(directory, questions, encoder=encoder, epochs=1)
