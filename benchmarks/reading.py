"""What the defaults of reading cost in processor time, and what they do to the vectors.

`time` reads and encodes a corpus on one thread. To time another version, put it on PYTHONPATH.
`quality` trains on one file, as it is and wrapped at 70 columns, with and without the defaults.

python benchmarks/reading.py time enwiki/
python benchmarks/reading.py quality enwiki/part-00.txt.xz eval/ SEED
"""

import sys
import textwrap
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from nearword.files import find_source
from nearword.text.tokenizer import KINDS, Tokenizer
from nearword_trainer import train
from nearword_trainer.corpus.encode import encode_corpus
from nearword_trainer.corpus.options import CorpusOptions

RUNS = 3
PLAIN = {"tokenizer": "words", "unwrap": False, "strip_markup": False}


def reading_time(corpus, work):
    tokenizer, seconds = Tokenizer(KINDS[0]), []
    for _ in range(RUNS + 1):
        start = time.process_time()
        encode_corpus([corpus], work, tokenizer, CorpusOptions())
        seconds.append(time.process_time() - start)
    print(tokenizer.kind, *(f"{each:.2f}" for each in seconds[1:]))  # The first loads the kernels.


def vector_quality(corpus, tests, seed, work):
    from inputs import quality

    with find_source(corpus).open_text() as lines:
        book = "\n\n".join(textwrap.fill(line, 70) for line in lines if line.strip())
    (work / "wrapped.txt").write_text(book, encoding="utf-8")
    for layout, path in (("paragraphs", corpus), ("wrapped", work / "wrapped.txt")):
        for name, options in (("plain", PLAIN), ("default", {})):
            train(path, work / "model", threads=1, seed=int(seed), overwrite=True, **options)
            print(layout, name, quality(work / "model", Path(tests)), flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        {"time": reading_time, "quality": vector_quality}[sys.argv[1]](*sys.argv[2:], Path(folder))
