"""One gensim script with each import: processor seconds and scores, at gensim's defaults."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import gensim

from benchmarks.inputs import ANALOGY_WORDS, TESTS
from benchmarks.report import print_markdown
from nearword.files import find_sources
from nearword.text.tokenizer import Tokenizer
from nearword_trainer import compat

MODELS = {
    "CBOW": ("Word2Vec", {"sg": 0}),
    "Skip-gram": ("Word2Vec", {"sg": 1}),
    "CBOW-hs": ("Word2Vec", {"sg": 0, "hs": 1, "negative": 0}),
    "Skip-gram-hs": ("Word2Vec", {"sg": 1, "hs": 1, "negative": 0}),
    "FastText": ("FastText", {"sg": 1}),
}


def sentences(corpus: str, tokens: int) -> Iterator[list[str]]:
    tokenizer = Tokenizer()
    for source in find_sources([corpus]):
        with source.open_text() as lines:
            for words in filter(None, map(tokenizer.tokenize, lines)):
                yield words
                if (tokens := tokens - len(words)) <= 0:
                    return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="raw text: a file, folder or glob")
    parser.add_argument("--tests", type=Path, required=True, help="the evaluation files' folder")
    parser.add_argument("--tokens", type=int, default=2_000_000)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["CBOW", "Skip-gram"])
    options = parser.parse_args()
    corpus, rows = list(sentences(options.corpus, options.tokens)), []
    for algorithm in options.models:
        kind, settings = MODELS[algorithm]
        getattr(compat, kind)(corpus[:100], **settings)  # Kernels are compiled once for a machine.
        for name, module in ("gensim", gensim.models), ("nearword", compat):
            started = time.process_time()
            wv = getattr(module, kind)(corpus, **settings, workers=options.workers).wv
            seconds = time.process_time() - started
            # By one scorer, which gives gensim's scores in far less time.
            scored = compat.KeyedVectors(wv.vector_size)
            scored.add_vectors(wv.index_to_key, wv.vectors)
            _, spearman, _ = scored.evaluate_word_pairs(options.tests / TESTS["wordsim"])
            accuracy, _ = scored.evaluate_word_analogies(
                options.tests / TESTS["analogies"], ANALOGY_WORDS
            )
            rows.append(
                [algorithm, name, f"{seconds:.1f}", f"{spearman[0]:.2f}", f"{accuracy:.3f}"]
            )
    print_markdown(["Algorithm", "Import", "Core-seconds", "WordSim-353", "Analogies"], rows)


if __name__ == "__main__":
    main()
