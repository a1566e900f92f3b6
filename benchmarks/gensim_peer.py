"""gensim's side of each job, as a process of its own."""

import sys

from gensim.models import KeyedVectors, Word2Vec
from gensim.utils import simple_preprocess


def train(corpus: str, out: str, algorithm: str, dim: str, threads: str, seed: str) -> None:
    model = Word2Vec(
        corpus_file=corpus,
        sg=algorithm == "sgns",
        alpha=0.025 if algorithm == "sgns" else 0.05,
        vector_size=int(dim),
        window=5,
        negative=5,
        sample=1e-4,
        min_count=5,
        epochs=5,
        workers=int(threads),
        seed=int(seed),
    )
    model.wv.save_word2vec_format(out, binary=True)


def defaults(corpus: str, out: str, algorithm: str, threads: str) -> None:
    model = Word2Vec(corpus_file=corpus, sg=algorithm == "sgns", workers=int(threads))
    model.wv.save_word2vec_format(out, binary=True)


def tokenize(corpus: str) -> None:
    with open(corpus, encoding="utf-8") as lines:  # noqa: PTH123
        Word2Vec(min_count=5).build_vocab(map(simple_preprocess, lines))


def load(glove: str) -> None:
    KeyedVectors.load_word2vec_format(glove, no_header=True)


def convert(word2vec: str, out: str) -> None:
    KeyedVectors.load_word2vec_format(word2vec, binary=True).save(out)


def evaluate(vectors: str, questions: str, words: str) -> None:
    model = KeyedVectors.load(vectors, mmap="r")
    print(model.evaluate_word_analogies(questions, restrict_vocab=int(words))[0])


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (train, defaults, tokenize, load, convert, evaluate)}
    jobs[sys.argv[1]](*sys.argv[2:])
