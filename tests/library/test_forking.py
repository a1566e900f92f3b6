"""A pool of forked workers, after the parent has searched with several threads."""

import os
import subprocess
import sys

import pytest

from support.models import random_model

PROGRAM = """
import multiprocessing, sys
import nearword

model = nearword.load(sys.argv[1])

def ask(word):
    built = nearword.from_vectors(model.words(), model.vectors, sys.argv[1] + word, overwrite=True)
    found = [m.neighbors_of_each([word, *m.words(40)], k=200).results for m in (model, built)]
    return [[n.word for n in results[0].neighbors] for results in found]

expected = [ask("w1"), ask("w2")]
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(ask, ["w1", "w2"]).get(60) == expected
assert ask("w1") == expected[0]
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
def test_forked_workers_answer(tmp_path):
    random_model(tmp_path / "m", size=2000)
    threads = os.environ | {"OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", PROGRAM, tmp_path / "m"], env=threads, check=True)
