"""Fine-tuning a tagger. Only a child process imports this."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from nearword.runtime.arrays import Ints
from nearword.text_models.classifiers.tags import SAME_WORD, TaggedWord
from nearword.text_models.neural.tagger import WordTagger
from nearword.text_models.neural.windows import Words
from nearword_trainer.fine_tuning import loop
from nearword_trainer.fine_tuning.process import Report
from nearword_trainer.fine_tuning.settings import Schedule
from nearword_trainer.tagging.conll import Sentence

# The target of a piece that no loss is taken on.
IGNORED = -100


def fine_tune(
    encoder: str,
    schedule: Schedule,
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    seed: int,
    folder: Path,
    report: Report,
) -> tuple[dict[str, Any], list[list[TaggedWord]]]:
    """Train and save a tagger. Return its description, and its tags for the `dev` sentences."""
    torch.manual_seed(seed)
    tags = [*sorted({word.tag for sentence in train for word in sentence.words}), SAME_WORD]
    tagger = loop.load_for_labels(WordTagger, encoder, tags)
    inputs, targets = [], []
    for at, sentence in enumerate(train):
        # Users send both text as typed and text that is split into words already.
        sentence = sentence.spaced() if at % 2 else sentence
        text = tagger.read(sentence.text, tagger.max_length)
        of_pieces = np.full(len(text.piece_ends), IGNORED)
        of_pieces[text.words.pieces] = _word_targets(text.words, sentence, tags)
        for window in text.windows:
            row = np.full(len(window.input.ids), IGNORED)
            row[window.text_places] = of_pieces[window.first : window.stop]
            inputs.append(window.input)
            targets.append(torch.from_numpy(row))
    # Every word counts alike, however long the sentences of its batch.
    usual_words = max(1, sum(int((row != IGNORED).sum()) for row in targets) / len(targets))

    def loss_of(indices: Ints, output: Any) -> torch.Tensor:
        wanted = pad_sequence([targets[at] for at in indices], True, IGNORED)
        logits = output.logits.transpose(1, 2)
        return cross_entropy(logits, wanted.to(logits.device), reduction="sum") / usual_words

    loop.optimise(tagger, inputs, loss_of, schedule, seed, report)
    report("Scoring")
    tagged = [
        list(map(TaggedWord, starts.tolist(), ends.tolist(), [tags[n] for n in labels]))
        for starts, ends, labels, _ in tagger.tag([sentence.text for sentence in dev])
    ]
    loop.save(tagger, folder)
    return {"labels": tags, "segment_ids": tagger.segment_ids}, tagged


def _word_targets(words: Words, sentence: Sentence, tags: list[str]) -> list[int]:
    """Each of the tokenizer's words gets the tag of the data's word that it begins, if any."""
    owners = np.searchsorted([word.start for word in sentence.words], words.starts, "right") - 1
    is_first = np.diff(owners, prepend=-1) > 0
    return [
        tags.index(sentence.words[owner].tag if first else SAME_WORD)
        for owner, first in zip(owners, is_first, strict=True)
    ]
