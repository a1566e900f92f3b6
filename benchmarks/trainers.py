"""How each system is told to do the same training job."""

import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from benchmarks.processes import Command, nearword, python


@dataclass(frozen=True)
class Job:
    """`corpus` is tokenized. With `raw`, its text as it came, each system has its own defaults."""

    corpus: Path
    folder: Path
    algorithm: str
    dim: int
    threads: int
    seed: int = 1
    glove_programs: Path | None = None
    raw: Path | None = None


# The commands and the vectors they write, or None where the system is absent.
Recipe = tuple[list[Command], Path] | None


def train_command(job: Job, *flags: object) -> Command:
    textbook = [job.corpus, "--tokenizer", "whitespace", "--index", "exact", "--textbook"]
    return nearword(
        *["train", *([job.raw] if job.raw else textbook), "--out", job.folder / "model"],
        *["--algorithm", job.algorithm, "--dim", job.dim, "--threads", job.threads],
        *["--seed", job.seed, *flags],
    )


def with_nearword(job: Job) -> Recipe:
    return [train_command(job, "--replicates", 0)], job.folder / "model"


def with_error_bars(job: Job) -> Recipe:
    return [train_command(job)], job.folder / "model"


def with_gensim(job: Job) -> Recipe:
    if find_spec("gensim") is None:
        return None
    out = job.folder / "vectors.bin"
    if job.raw:
        arguments = ["defaults", job.corpus, out, job.algorithm, job.threads]
    else:
        arguments = ["train", job.corpus, out, job.algorithm, job.dim, job.threads, job.seed]
    return [python("-m", "benchmarks.gensim_peer", *arguments)], out


def with_fasttext(job: Job) -> Recipe:
    if shutil.which("fasttext") is None:
        return None
    arguments = [
        *["fasttext", "cbow" if job.algorithm == "cbow" else "skipgram", "-verbose", 0],
        *["-input", job.corpus, "-output", job.folder / "vectors", "-dim", job.dim],
        *["-ws", 5, "-neg", 5, "-t", 1e-4, "-minCount", 5, "-epoch", 5],
        *([] if job.algorithm == "subword" else ["-maxn", 0, "-bucket", 0]),
        *["-thread", job.threads, "-seed", job.seed],
    ]
    return [Command(arguments)], job.folder / "vectors.vec"


def with_stanford(job: Job) -> Recipe:
    if job.glove_programs is None:
        return None
    vocabulary, counts, shuffled = (job.folder / name for name in ("vocab", "counts", "shuffled"))

    def program(name: str, *flags: object) -> list[object]:
        return [job.glove_programs / name, "-verbose", 0, *flags]

    # With this much memory neither the counting nor the shuffle goes to disk in pieces.
    roomy = ["-memory", 8]
    count = ["-vocab-file", vocabulary, "-window-size", 10, "-overflow-file", job.folder / "over"]
    shuffle = ["-seed", job.seed, "-temp-file", job.folder / "temp"]
    fit = [
        *["-input-file", shuffled, "-vocab-file", vocabulary, "-save-file", job.folder / "vectors"],
        *["-vector-size", job.dim, "-x-max", 10, "-iter", 15],
        *["-threads", job.threads, "-seed", job.seed],
    ]
    commands = [
        Command(program("vocab_count", "-min-count", 5), job.corpus, vocabulary),
        Command(program("cooccur", *roomy, *count), job.corpus, counts),
        Command(program("shuffle", *roomy, *shuffle), counts, shuffled),
        Command(program("glove", *fit)),
    ]
    return commands, job.folder / "vectors.txt"


TRAINERS = {
    "nearword": with_nearword,
    "nearword, error bars": with_error_bars,
    "gensim": with_gensim,
    "fastText": with_fasttext,
    "Stanford GloVe": with_stanford,
}
