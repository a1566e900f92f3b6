import numpy as np
import pytest

from nearword_trainer.corpus.encoded import LINE_END, TOKEN, EncodedCorpus


@pytest.fixture(scope="session")
def encode(tmp_path_factory):
    """Make a corpus from lines of word numbers."""

    def encode(lines, vocabulary):
        stream = np.array([token for line in lines for token in [*line, LINE_END]], TOKEN)
        path = tmp_path_factory.mktemp("corpus") / "tokens.bin"
        stream.tofile(path)
        counts = np.bincount(stream[stream >= 0], minlength=vocabulary)
        words = [f"w{number}" for number in range(vocabulary)]
        return EncodedCorpus(path, words, counts, np.array([0, len(stream)]))

    return encode
