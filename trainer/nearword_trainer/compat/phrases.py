"""gensim's `Phrases` and `Phraser`, with its scores, so that a script's `threshold` still holds."""

import json
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import InitVar, dataclass
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, Self

from nearword.files.finding import StrPath
from nearword.runtime.errors import InvalidFile, InvalidRequest, check_at_least, check_choice
from nearword_trainer.compat.vocabulary import Sentences, kept_words

ENGLISH_CONNECTOR_WORDS = frozenset(
    ["a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to"]
) | {"with", "without"}


class PhraseJoiner:
    """Joins the phrases that a subclass scores above `threshold`."""

    threshold: float
    delimiter: str
    connector_words: Collection[str]

    def _score(self, words: Sequence[str]) -> float:
        raise NotImplementedError

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Each phrase with its score, and each other word with None. The earlier phrase wins."""
        words, done = list(sentence), 0
        for start, stop in self._candidates(words):
            if start >= done and (score := self._score(words[start:stop])) > self.threshold:
                yield from ((word, None) for word in words[done:start])
                yield self.delimiter.join(words[start:stop]), score
                done = stop
        yield from ((word, None) for word in words[done:])

    def find_phrases(self, sentences: Sentences) -> dict[str, float]:
        """The phrases that are joined in these sentences, with their scores."""
        found = chain.from_iterable(map(self.analyze_sentence, sentences))
        return {phrase: score for phrase, score in found if score is not None}

    def __getitem__(self, sentence: Iterable[Any]) -> Any:
        """A list of words with its phrases joined or, given a corpus, a lazy corpus of them."""
        first = list(islice(rest := iter(sentence), 1))
        whole = chain(first, rest)
        if not first or isinstance(first[0], str):
            return [word for word, _ in self.analyze_sentence(whole)]
        return JoinedCorpus(self, whole if rest is sentence else sentence)

    def save(self, fname: StrPath) -> None:
        """Write a JSON file, never a pickle. A model with a scoring function must be frozen."""
        if callable(getattr(self, "scoring", None)):
            raise InvalidRequest("A scoring function cannot be saved. Save `freeze()` instead.")
        Path(fname).write_text(json.dumps({type(self).__name__: vars(self)}, default=sorted))

    @classmethod
    def load(cls, fname: StrPath) -> Self:
        """Open what `save` wrote."""
        try:
            ((kind, attributes),) = json.loads(Path(fname).read_bytes()).items()
            loaded: Self = object.__new__(KINDS[kind])
        except (ValueError, KeyError, AttributeError):
            raise InvalidFile(
                f"{fname} holds no phrases that nearword saved. It opens no pickle of gensim's, "
                "since a pickle can run code: learn the phrases again."
            ) from None
        vars(loaded).update(attributes, connector_words=frozenset(attributes["connector_words"]))
        return loaded

    def _candidates(self, words: Sequence[str]) -> Iterator[tuple[int, int]]:
        """The span of each two words that have only connectors between them."""
        places = (at for at, word in enumerate(words) if word not in self.connector_words)
        return ((first, last + 1) for first, last in pairwise(places))


@dataclass(eq=False, repr=False)
class Phrases(PhraseJoiner):
    """Counts words and pairs in `vocab`, and joins the pairs that score above `threshold`.

    `scoring` is "default" (Mikolov et al. 2013), "npmi", or a function of gensim's six counts.
    `connector_words` may stand inside a phrase, and never at its ends.
    """

    sentences: InitVar[Sentences | None] = None
    min_count: int = 5
    threshold: float = 10.0
    max_vocab_size: int = 40_000_000
    delimiter: str = "_"
    progress_per: int = 10_000
    scoring: str | Callable[..., float] = "default"
    connector_words: Collection[str] = frozenset()

    def __post_init__(self, sentences: Sentences | None) -> None:
        check_at_least("min_count", self.min_count, 1)
        if not callable(self.scoring):
            check_choice("scoring", self.scoring, ["default", "npmi"])
            if not (-1 <= self.threshold <= 1 if self.scoring == "npmi" else self.threshold > 0):
                raise InvalidRequest("Give a `threshold` above 0, or from -1 to 1 for npmi.")
        self.connector_words = frozenset(self.connector_words)
        self.vocab: dict[str, int] = {}
        self.corpus_word_count, self.min_reduce = 0, 1
        self.add_vocab(() if sentences is None else sentences)

    def add_vocab(self, sentences: Sentences) -> None:
        """Count more sentences. Past `max_vocab_size` entries, the rarest are dropped."""
        counts = Counter(self.vocab)
        for words in map(list, sentences):
            counts.update(word for word in words if word not in self.connector_words)
            counts.update(self.delimiter.join(words[a:b]) for a, b in self._candidates(words))
            self.corpus_word_count += len(words)
            if len(counts) > self.max_vocab_size:
                counts = Counter(kept_words(counts, self.min_reduce, None))
                self.min_reduce += 1
        self.vocab = counts

    def export_phrases(self) -> dict[str, float]:
        """Every phrase that scores above `threshold`, with its score."""
        splits = (key.split(self.delimiter) for key in self.vocab if self.delimiter in key)
        scored = ((self.delimiter.join(words), self._score(words)) for words in splits)
        return {phrase: score for phrase, score in scored if score > self.threshold}

    def freeze(self) -> "FrozenPhrases":
        """A much smaller object that joins the same phrases."""
        return FrozenPhrases(self)

    def _score(self, words: Sequence[str]) -> float:
        a, b, both = (
            self.vocab.get(w, 0) for w in (words[0], words[-1], self.delimiter.join(words))
        )
        total = self.corpus_word_count
        if not (a and b and both) or (self.scoring == "npmi" and both < self.min_count):
            return -math.inf
        if callable(self.scoring):
            counts = {"worda_count": a, "wordb_count": b, "bigram_count": both}
            sizes = {"len_vocab": len(self.vocab), "corpus_word_count": total}
            return self.scoring(**counts, **sizes, min_count=self.min_count)
        if self.scoring == "npmi":
            return math.log(both * total / (a * b)) / math.log(total / both)
        return (both - self.min_count) / (a * b) * len(self.vocab)


class FrozenPhrases(PhraseJoiner):
    """The phrases of a `Phrases` with their scores, in `phrasegrams`, and without its counts."""

    def __init__(self, phrases_model: Phrases) -> None:
        self.threshold, self.delimiter = phrases_model.threshold, phrases_model.delimiter
        self.connector_words = phrases_model.connector_words
        self.phrasegrams = phrases_model.export_phrases()

    def _score(self, words: Sequence[str]) -> float:
        return self.phrasegrams.get(self.delimiter.join(words), -math.inf)


Phraser = FrozenPhrases
KINDS: dict[str, Any] = {"Phrases": Phrases, "FrozenPhrases": FrozenPhrases}


@dataclass(frozen=True)
class JoinedCorpus:
    """A corpus whose phrases are joined as it is read, which it can be as often as its source."""

    phrases: PhraseJoiner
    corpus: Any

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.phrases.__getitem__, self.corpus)

    def __len__(self) -> int:
        return len(self.corpus)

    def __getitem__(self, index: int | slice) -> Any:
        return self.phrases[self.corpus[index]]
