"""`Word2Vec`: gensim's arguments and attributes, over nearword's plain skip-gram and CBOW."""

import logging
import os
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from types import GeneratorType
from typing import Any, NoReturn, Self

import numpy as np

from nearword.compat import KeyedVectors, storage
from nearword.compat.arguments import Unsupported, warn_without_effect
from nearword.files.finding import StrPath
from nearword.formats.gensim import set_keys
from nearword.runtime.temporary import PrivateFolder
from nearword.store.manifest import Origin
from nearword.text.tokenizer import VERBATIM, Tokenizer
from nearword.vectors.index.search import top_k
from nearword_trainer.compat import training, vocabulary
from nearword_trainer.compat.sentences import LineSentence, PathLineSentences, Text8Corpus
from nearword_trainer.compat.state import SAVED, Word2VecState, check_settings, output_vectors
from nearword_trainer.compat.vocabulary import Sentences, TrimRule

# Scripts also reach the corpora through this module, as in `word2vec.Text8Corpus`.
__all__ = ["LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]

BYTES_PER_KEY = 500

log = logging.getLogger("nearword")


@dataclass(eq=False, repr=False)
class Word2Vec(Word2VecState):
    """gensim 4's `Word2Vec`. Given a corpus, it trains at once.

    `wv` holds the word vectors, `syn1neg` the output vectors, and `syn1` those of `hs`.

    Args:
        sentences, corpus_file: Token lists that can be read twice, or a file of one a line.
        sg, vector_size, epochs: 1 for skip-gram or 0 for CBOW, the dimensions, and the passes.
        window, shrink_windows: The words on each side, and whether a random number of them count.
        alpha, min_alpha: The learning rate at the start and at the end.
        negative, ns_exponent: The negatives for each word, drawn by this power of their counts.
        sample: The share of the tokens above which a word is subsampled.
        min_count, trim_rule, sorted_vocab: As in `build_vocab`, and whether to sort by count.
        max_vocab_size, max_final_vocab: The most words to hold while counting, and to keep.
        seed, workers, batch_words: The random seed, the threads, and the most words in a task.
        compute_loss, callbacks, comment: As in `train`, and a note that `save` keeps.
        hs: 1 adds hierarchical softmax. With `negative=0` it is the only loss.
        cbow_mean, null_word, hashfxn: Only their defaults are supported.
    """

    def __post_init__(
        self,
        sentences: Sentences | None,
        corpus_file: StrPath | None,
        hashfxn: Callable[[Any], int],
        trim_rule: TrimRule | None,
        callbacks: Iterable[Any],
    ) -> None:
        for name in ("vector_size", "sg", "hs", "negative", "cbow_mean", "window", "workers"):
            setattr(self, name, int(getattr(self, name)))
        self.alpha, self.min_alpha = float(self.alpha), float(self.min_alpha)
        self.sample = self.sample or 0
        self.seed = secrets.randbits(32) if self.seed is None else self.seed
        check_settings(self)
        self.layer1_size, self.effective_min_count = self.vector_size, self.min_count
        self.min_alpha_yet_reached = self.alpha
        self.wv = KeyedVectors(self.vector_size)
        self.syn1 = self.syn1neg = np.zeros((0, self.vector_size), np.float32)
        warn_without_effect(hashfxn=hashfxn is not hash)
        if sentences is None and corpus_file is None:
            if trim_rule or callbacks:
                log.warning(
                    "Without a corpus, Word2Vec keeps neither `trim_rule` nor `callbacks`. "
                    "Give them to build_vocab and to train."
                )
            return
        if isinstance(sentences, GeneratorType):
            raise TypeError(
                "A generator can be read only once, and Word2Vec reads its corpus twice. "
                "Give a list, or pass the generator to nearword_trainer.train."
            )
        self.build_vocab(sentences, corpus_file, trim_rule=trim_rule)
        self.train(
            sentences,
            corpus_file,
            total_examples=self.corpus_count,
            epochs=self.epochs,
            compute_loss=self.compute_loss,
            callbacks=callbacks,
        )

    def __repr__(self) -> str:
        sizes = f"vocab={len(self.wv)}, vector_size={self.wv.vector_size}"
        return f"{type(self).__name__}<{sizes}, alpha={self.alpha}>"

    def build_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: StrPath | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        *,
        min_count: int | None = None,
        sample: float | None = None,
    ) -> None:
        """Count a corpus and give its words vectors. With `update`, add them to the known ones.

        A word is kept if it occurs `min_count` times, unless `trim_rule(word, count, min_count)`
        answers 1 to discard it or 2 to keep it. `keep_raw_vocab` keeps every count in `raw_vocab`.
        A line is logged every `progress_per` sentences.
        """
        counted = self.scan_vocab(corpus_iterable, corpus_file, progress_per, trim_rule=trim_rule)
        self.corpus_total_words, self.corpus_count = counted
        self.prepare_vocab(update, keep_raw_vocab, trim_rule, min_count, sample)
        self.prepare_weights(update)

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Like `build_vocab`, from each word's count in a corpus of `corpus_count` sentences."""
        self.raw_vocab, self.corpus_count = word_freq, corpus_count or 0
        self.prepare_vocab(update, keep_raw_vocab, trim_rule)
        self.prepare_weights(update)

    def scan_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: StrPath | None = None,
        progress_per: int = 10_000,
        *,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """Count a corpus into `raw_vocab`, and return how many words and sentences it has."""
        corpus = _corpus(corpus_iterable, corpus_file)
        counted = vocabulary.scan(corpus, self.max_vocab_size, trim_rule, progress_per)
        self.raw_vocab, words, sentences = counted
        return words, sentences

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
    ) -> dict[str, int]:
        """Make keys of the words in `raw_vocab` that are kept, and say how many those are."""
        wv, raw = self.wv, self.raw_vocab
        if update and not len(wv):
            raise RuntimeError("There is no vocabulary to update. First build one without update.")
        min_count = self.min_count if min_count is None else min_count
        needed = vocabulary.min_count_for(raw, self.max_final_vocab)
        self.effective_min_count = max(min_count, needed)
        self.sample = self.sample if sample is None else sample
        kept = vocabulary.kept_words(raw, self.effective_min_count, trim_rule)
        if update:
            set_keys(wv, wv.index_to_key + [word for word in kept if word not in wv.key_to_index])
        else:
            self.min_count = min_count
            set_keys(wv, list(kept))
            wv.vectors, wv.expandos = wv.vectors[:0], {}
        wv.allocate_vecattrs(["count"], [int])
        wv.expandos["count"] += np.array([raw.get(word, 0) for word in wv.index_to_key], np.int64)
        if self.sorted_vocab and not update:
            wv.sort_by_descending_frequency()
        self.raw_vocab = raw if keep_raw_vocab else {}
        return {
            "num_retained_words": len(kept),
            "retain_total": sum(kept.values()),
            "drop_unique": len(raw) - len(kept),
        }

    def prepare_weights(self, update: bool = False) -> None:
        """Give every key, or with `update` each new one, its vectors before training."""
        if not update:
            self.wv.vectors, self.syn1neg = self.wv.vectors[:0], self.syn1neg[:0]
        self.wv.resize_vectors(self.seed)
        self.syn1neg = output_vectors(self)
        # New counts make a new tree, whose nodes are not the old ones.
        self.syn1 = np.zeros_like(self.syn1neg if self.hs else self.syn1neg[:0])

    def reset_from(self, other_model: "Word2Vec") -> None:
        """Start afresh with the vocabulary of `other_model`."""
        self.wv = KeyedVectors(self.vector_size)
        set_keys(self.wv, list(other_model.wv.index_to_key))
        self.wv.expandos = {name: v.copy() for name, v in other_model.wv.expandos.items()}
        self.corpus_count = other_model.corpus_count
        self.prepare_weights()

    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: StrPath | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
    ) -> tuple[int, int]:
        """Train on a corpus, which is read once. Returns the words trained on, and all the words.

        Give `epochs`, and `total_examples` or `total_words`, which are only checked against the
        corpus. The learning rate falls from `start_alpha` to `end_alpha`. `compute_loss` sums the
        loss, `callbacks` are `CallbackAny2Vec`s, and `report_delay` is the seconds between logs.
        """
        corpus = _corpus(corpus_iterable, corpus_file)
        if not len(self.wv) or len(self.wv.vectors) != len(self.wv):
            raise RuntimeError("you must first build vocabulary before training the model")
        if total_examples is None and total_words is None:
            raise ValueError("Give `total_examples` or `total_words`, as in model.corpus_count.")
        if epochs is None or epochs < 1:
            raise ValueError("Give the number of epochs, as in `epochs=model.epochs`.")
        warn_without_effect(word_count=word_count != 0, queue_factor=queue_factor != 2)
        self.alpha, self.min_alpha = start_alpha or self.alpha, end_alpha or self.min_alpha
        self.epochs, self.compute_loss, self.running_training_loss = epochs, compute_loss, 0.0
        check_settings(self)
        if self.alpha > self.min_alpha_yet_reached:
            log.warning("Effective 'alpha' higher than previous training cycles")
        with PrivateFolder() as folder:
            path = folder / "tokens.bin"
            text, unknown = vocabulary.encode(corpus, self.wv.key_to_index, path)
            words = text.tokens + unknown
            for unit, given, found in [
                ("sentences", total_examples, text.documents),
                ("words", total_words, words),
            ]:
                if given and given != found:
                    log.warning(f"The corpus has {found:,} {unit}, and not the {given:,} expected.")
            return training.fit(self, text, list(callbacks), report_delay), epochs * words

    def get_latest_training_loss(self) -> float:
        """The loss summed so far over the latest `train`, if it had `compute_loss`."""
        return self.running_training_loss

    def predict_output_word(
        self, context_words_list: Sequence[Any], topn: int = 10
    ) -> list[tuple[Any, float]] | None:
        """The `topn` likeliest words amid these, with probabilities. None if none is known."""
        if not (self.negative and len(self.wv)) or len(self.syn1neg) != len(self.wv):
            raise RuntimeError(
                "The model has no output vectors. Train it, with `negative` above 0."
            )
        if not (known := [word for word in context_words_list if word in self.wv]):
            log.warning("None of the context words is in the vocabulary.")
            return None
        context = self.wv[known].sum(axis=0) / (len(known) if self.cbow_mean else 1)
        scores = self.syn1neg @ context
        chances = np.exp(scores - scores.max())
        chances /= chances.sum()
        return [(self.wv.index_to_key[row], chances[row]) for row in top_k(chances, topn)]

    def score(self, *arguments: Any, **options: Any) -> NoReturn:
        """Not supported."""
        raise Unsupported(
            "score is not supported. "
            "For the probability of a text, use nearword_trainer.train_lm and Model.lm_score."
        )

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Rough bytes for `vocab_size` keys and each matrix, and their total, in `report`."""
        words, report = vocab_size or len(self.wv), report or {}
        matrix = words * self.vector_size * np.dtype(np.float32).itemsize
        report |= {"vocab": words * BYTES_PER_KEY, "vectors": matrix, "syn1neg": matrix}
        report |= {"syn1": matrix} if self.hs else {}
        return report | {"total": sum(report.values())}

    def to_gensim(self) -> Any:
        """A copy of `wv` as gensim's own `KeyedVectors`."""
        return self.wv.to_gensim()

    def init_sims(self, replace: bool = False) -> None:
        """The same as `wv.init_sims`."""
        self.wv.init_sims(replace)

    def save(self, fname_or_handle: StrPath, **pickling: Any) -> None:
        """Write a model directory, never a pickle. It replaces a model or file of that name."""
        warn_without_effect(**dict.fromkeys(pickling, True))
        saved = {name: np.array(getattr(self, name)).tolist() for name in SAVED}
        settings = {name: saved[name] for name in ("window", "epochs", "min_count", "seed")} | {
            "dim": self.vector_size,
            "negatives": self.negative,
            "learning_rate": self.alpha,
        }
        algorithm = "subword" if self.wv.subwords else "sgns" if self.sg else "cbow"
        origin = Origin(algorithm, asdict(Tokenizer(VERBATIM)), settings)
        outputs = output_vectors(self)
        outputs = np.hstack([outputs, self.syn1]) if len(self.syn1) == len(outputs) else outputs
        storage.save_model(self.wv, fname_or_handle, origin, outputs, saved)

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None) -> Self:
        """Open any model, ready to train on. With `mmap="r"` its vectors are mapped."""
        model = storage.open_model(fname)
        loaded = cls.__new__(cls)
        Word2Vec.__init__(loaded, vector_size=model.space.dim)
        state = storage.fill(loaded.wv, model, mmap)
        if state is None or state.word2vec is None or state.outputs is None:
            log.warning(f"{fname} has only word vectors, so training on starts from the defaults.")
            return loaded
        vars(loaded).update({name: state.word2vec[name] for name in state.word2vec.keys() & SAVED})
        loaded.syn1neg, nodes = np.hsplit(
            state.outputs if mmap else state.outputs.copy(), [model.space.dim]
        )
        loaded.syn1 = nodes if nodes.size else loaded.syn1
        return loaded


def _corpus(sentences: Any, file: Any) -> Sentences:
    if (sentences is None) == (file is None):
        raise TypeError("Give either a corpus of token lists or `corpus_file`, and not both.")
    if file is not None:
        if not (isinstance(file, str | os.PathLike) and Path(file).is_file()):
            raise TypeError(f"corpus_file must be the path of a file, and is {file!r:.80}.")
        return LineSentence(file)
    if isinstance(sentences, str | os.PathLike) or not isinstance(sentences, Iterable):
        raise TypeError(
            f"The corpus must be an iterable of token lists, and is {sentences!r:.80}. "
            "Give a path as `corpus_file`."
        )
    return sentences
