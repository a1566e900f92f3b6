"""`Word2Vec`: gensim's arguments and attributes, over nearword's plain skip-gram and CBOW."""

import logging
import os
import secrets
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from types import GeneratorType
from typing import Any, NoReturn, Self

import numpy as np

from nearword.compat import KeyedVectors, storage
from nearword.compat.arguments import Unsupported, warn_without_effect
from nearword.compat.lookup import lock_factors, set_keys
from nearword.files.finding import StrPath
from nearword.runtime.arrays import Floats
from nearword.runtime.environment import usable_cores
from nearword.runtime.errors import InvalidRequest, check_at_least
from nearword.store.manifest import Origin
from nearword.text.tokenizer import VERBATIM, Tokenizer
from nearword.vectors.index.search import top_k
from nearword_trainer.compat import training
from nearword_trainer.compat.sentences import LineSentence, PathLineSentences, Text8Corpus
from nearword_trainer.compat.vocabulary import (
    Sentences,
    TrimRule,
    count_that_leaves,
    count_words,
    kept_words,
)
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings

# Scripts also reach the corpora through this module, as in `word2vec.Text8Corpus`.
__all__ = ["LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]

# The attributes that `save` keeps, beside the two matrices.
SAVED = (
    *("alpha", "batch_words", "cbow_mean", "comment", "compute_loss", "corpus_count"),
    *("corpus_total_words", "effective_min_count", "epochs", "max_final_vocab", "max_vocab_size"),
    *("min_alpha", "min_alpha_yet_reached", "min_count", "negative", "ns_exponent"),
    *("running_training_loss", "sample", "seed", "sg", "shrink_windows", "sorted_vocab"),
    *("total_train_time", "train_count", "window", "workers"),
)
LEAST: dict[str, float] = {
    **dict.fromkeys(["vector_size", "window", "workers", "batch_words"], 1),
    **dict.fromkeys(["sample", "seed", "min_alpha"], 0),
    "alpha": 1e-9,
}
BYTES_A_KEY = 500

log = logging.getLogger("nearword")


class Word2Vec:
    """gensim 4's `Word2Vec`, with negative sampling. Given a corpus, it trains at once.

    `wv` holds the word vectors and `syn1neg` the output vectors.
    """

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: StrPath | None = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float | None = 1e-3,
        seed: int | None = 1,
        workers: int = 3,
        min_alpha: float = 0.0001,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = 10_000,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
    ) -> None:
        self.vector_size = self.layer1_size = int(vector_size)
        self.sg, self.hs, self.negative = int(sg), int(hs), int(negative)
        self.cbow_mean, self.ns_exponent = int(cbow_mean), ns_exponent
        self.window, self.shrink_windows = int(window), bool(shrink_windows)
        self.sample, self.seed = sample or 0, secrets.randbits(32) if seed is None else seed
        self.alpha, self.min_alpha, self.epochs = float(alpha), float(min_alpha), epochs
        self.min_count = self.effective_min_count = min_count
        self.max_vocab_size, self.max_final_vocab = max_vocab_size, max_final_vocab
        self.sorted_vocab, self.null_word = sorted_vocab, null_word
        self.workers, self.batch_words = int(workers), batch_words
        self.compute_loss, self.comment = bool(compute_loss), comment
        self.corpus_count = self.corpus_total_words = self.train_count = 0
        self.running_training_loss = self.total_train_time = 0.0
        self.min_alpha_yet_reached = self.alpha
        self._check_settings()
        self.raw_vocab: Mapping[Any, int] = {}
        self.wv = KeyedVectors(self.vector_size)
        self.syn1neg: Floats = np.zeros((0, self.vector_size), np.float32)
        warn_without_effect(hashfxn=hashfxn is not hash)
        if sentences is None and corpus_file is None:
            if trim_rule or callbacks:
                log.warning(
                    "Without a corpus, Word2Vec keeps neither trim_rule nor callbacks. "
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
            epochs=epochs,
            compute_loss=compute_loss,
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
        """Count a corpus and give its words vectors. With `update`, add them to the known ones."""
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
        """Like `build_vocab`, from each word's count."""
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
        counted = count_words(corpus, self.max_vocab_size, trim_rule, progress_per)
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
        self.effective_min_count = max(min_count, count_that_leaves(raw, self.max_final_vocab))
        self.sample = self.sample if sample is None else sample
        kept = kept_words(raw, self.effective_min_count, trim_rule)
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
        self.syn1neg = self._outputs()

    def reset_from(self, other_model: "Word2Vec") -> None:
        """Start afresh with another model's vocabulary."""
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

        The corpus is counted as it is read, and the two totals are only checked against it.
        """
        corpus = _corpus(corpus_iterable, corpus_file)
        if not len(self.wv) or len(self.wv.vectors) != len(self.wv):
            raise RuntimeError("you must first build vocabulary before training the model")
        if total_examples is None and total_words is None:
            raise ValueError("Give total_examples or total_words, as in model.corpus_count.")
        if epochs is None or epochs < 1:
            raise ValueError("Give the number of epochs, as in epochs=model.epochs.")
        warn_without_effect(word_count=word_count != 0, queue_factor=queue_factor != 2)
        self.alpha, self.min_alpha = start_alpha or self.alpha, end_alpha or self.min_alpha
        self.epochs, self.compute_loss, self.running_training_loss = epochs, compute_loss, 0.0
        self._check_settings()
        if self.alpha > self.min_alpha_yet_reached:
            log.warning("Effective 'alpha' higher than previous training cycles")
        with tempfile.TemporaryDirectory(prefix="nearword-") as folder:
            text = training.encode(corpus, self.wv.key_to_index, Path(folder, "tokens.bin"))
            for unit, given, found in [
                ("sentences", total_examples, text.sentences),
                ("words", total_words, text.words),
            ]:
                if given and given != found:
                    log.warning(f"The corpus has {found:,} {unit}, and not the {given:,} expected.")
            # Each call draws other windows and negatives.
            seed = int(np.random.default_rng([self.seed, self.train_count]).integers(1 << 62))
            threads = min(self.workers, usable_cores())
            run = Run(Path(folder), threads, seed, progress=training.logged_every(report_delay))
            return self._fit(text, run, list(callbacks)), epochs * text.words

    def get_latest_training_loss(self) -> float:
        """The loss summed so far over the latest `train`, if it had `compute_loss`."""
        return self.running_training_loss

    def predict_output_word(
        self, context_words_list: Sequence[Any], topn: int = 10
    ) -> list[tuple[Any, float]] | None:
        """The likeliest words amid these, with their probabilities. None if none is known."""
        if not len(self.wv) or len(self.syn1neg) != len(self.wv):
            raise RuntimeError("The model has no output vectors. Train it first.")
        if not (known := [word for word in context_words_list if word in self.wv]):
            log.warning("None of the context words is in the vocabulary.")
            return None
        context = self.wv[known].sum(axis=0) / (len(known) if self.cbow_mean else 1)
        scores = self.syn1neg @ context
        chances = np.exp(scores - scores.max())
        chances /= chances.sum()
        return [(self.wv.index_to_key[row], chances[row]) for row in top_k(chances, topn)]

    def score(self, *arguments: Any, **options: Any) -> NoReturn:
        """Not supported, as it needs hierarchical softmax."""
        raise Unsupported(
            "score needs hierarchical softmax, which is not supported. "
            "For the probability of a text, use nearword_trainer.train_lm and Model.lm_score."
        )

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Rough bytes for the vocabulary and each matrix, and their `total`."""
        words, report = vocab_size or len(self.wv), report or {}
        matrix = words * self.vector_size * np.dtype(np.float32).itemsize
        report |= {"vocab": words * BYTES_A_KEY, "vectors": matrix, "syn1neg": matrix}
        return report | {"total": sum(report.values())}

    def to_gensim(self) -> Any:
        """A copy of `wv` as gensim's own `KeyedVectors`."""
        return self.wv.to_gensim()

    def init_sims(self, replace: bool = False) -> None:
        """gensim 3's way to normalise: see `KeyedVectors.init_sims`."""
        self.wv.init_sims(replace)

    def save(self, fname_or_handle: StrPath, **pickling: Any) -> None:
        """Write a model directory, never a pickle. It replaces a model or file of that name."""
        storage.check_pickling_options(pickling)
        saved = {name: np.array(getattr(self, name)).tolist() for name in SAVED}
        settings = {name: saved[name] for name in ("window", "epochs", "min_count", "seed")} | {
            "dim": self.vector_size,
            "negatives": self.negative,
            "learning_rate": self.alpha,
        }
        origin = Origin("sgns" if self.sg else "cbow", asdict(Tokenizer(VERBATIM)), settings)
        storage.save_model(
            self.wv, fname_or_handle, origin, outputs=self._outputs(), word2vec=saved
        )

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None) -> Self:
        """Open what `save` wrote, ready to train on. With `mmap="r"` its vectors are mapped."""
        model = storage.open_model(fname)
        loaded = cls.__new__(cls)
        Word2Vec.__init__(loaded, vector_size=model.space.dim)
        state = storage.fill(loaded.wv, model, mmap)
        if state is None or state.word2vec is None or state.outputs is None:
            raise AttributeError(
                f"{fname} has no output vectors, since Word2Vec.save did not write it. Open it "
                "with KeyedVectors.load, or train on from it with nearword_trainer.train(init=...)."
            )
        vars(loaded).update({name: state.word2vec[name] for name in state.word2vec.keys() & SAVED})
        loaded.syn1neg = state.outputs if mmap else state.outputs.copy()
        return loaded

    def _check_settings(self) -> None:
        if self.hs:
            raise Unsupported(
                "Hierarchical softmax (hs=1) is not supported. Give hs=0 and negative=5.", "hs"
            )
        if not (self.sg or self.cbow_mean):
            raise Unsupported("CBOW's sum (cbow_mean=0) is not supported. Give 1.", "cbow_mean")
        if self.null_word:
            raise Unsupported("null_word is not supported. Leave it out.", "null_word")
        if self.negative < 1:
            raise InvalidRequest("With negative=0 nothing is trained. Give 5.", "negative")
        for name, least in LEAST.items():
            check_at_least(name, getattr(self, name), least)

    def _outputs(self) -> Floats:
        """`syn1neg`, with zeros for new keys. If `wv` was cut down, no row is known to fit."""
        if (missing := len(self.wv) - len(self.syn1neg)) < 0:
            return np.zeros((len(self.wv), self.vector_size), np.float32)
        return np.pad(self.syn1neg, [(0, missing), (0, 0)]) if missing else self.syn1neg

    def _fit(self, text: training.EncodedSentences, run: Run, callbacks: list[Any]) -> int:
        wv, started = self.wv, time.perf_counter()

        def notify(event: str) -> None:
            wv.norms = None
            for callback in callbacks:
                getattr(callback, event)(self)

        def after_epoch(loss: float) -> None:
            self.running_training_loss += loss if self.compute_loss else 0
            notify("on_epoch_end")

        notify("on_train_begin")
        wv.allocate_vecattrs(["count"], [int])
        counts = np.maximum(wv.expandos["count"], 1)
        job = training.Training(text, counts, self._parameters(int(counts.sum())), run)
        job.inputs[:], job.outputs[:], job.locks[:] = wv.vectors, self._outputs(), lock_factors(wv)
        wv.vectors, self.syn1neg = job.inputs, job.outputs
        try:
            if text.counts.any():
                job.run(lambda: notify("on_epoch_begin"), after_epoch)
            else:
                log.warning("The corpus has no word of the vocabulary, so nothing was trained.")
        finally:  # A callback may stop the training by raising.
            wv.vectors, wv.norms, self.syn1neg = job.inputs.copy(), None, job.outputs.copy()
        self.train_count += 1
        self.total_train_time += time.perf_counter() - started
        self.min_alpha_yet_reached = self.min_alpha
        notify("on_train_end")
        return job.kept_words

    def _parameters(self, tokens: int) -> training.Hyperparameters:
        settings = Settings(
            dim=self.vector_size,
            window=self.window,
            negatives=self.negative,
            subsample=training.subsample_share(self.sample, tokens),
            epochs=self.epochs,
            learning_rate=self.alpha,
        )
        return training.Hyperparameters(
            settings,
            skipgram=bool(self.sg),
            final_rate=self.min_alpha,
            noise_power=self.ns_exponent,
            shrink_windows=self.shrink_windows,
            batch_words=self.batch_words,
        )


def _corpus(sentences: Any, file: Any) -> Sentences:
    if (sentences is None) == (file is None):
        raise TypeError("Give either a corpus of token lists or corpus_file, and not both.")
    if file is not None:
        if not (isinstance(file, str | os.PathLike) and Path(file).is_file()):
            raise TypeError(f"corpus_file must be the path of a file, and is {file!r:.80}.")
        return LineSentence(file)
    if isinstance(sentences, str | os.PathLike) or not isinstance(sentences, Iterable):
        raise TypeError(
            f"The corpus must be an iterable of token lists, and is {sentences!r:.80}. "
            "Give a path as corpus_file."
        )
    return sentences
