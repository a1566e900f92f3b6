"""A small model with a planted gender direction, and replicates that each turn the space."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import ortho_group

from support.models import build_model
from support.replicated import replicated_model

FIRST = "she woman her queen aunt".split()
SECOND = "he man his king uncle".split()
LEANING = {"nurse": 1.5, "nanny": 2, "dancer": 1, "pilot": -1.5, "miner": -2, "judge": -1}
AWKWARD = ["<img src=x onerror=alert(1)>", "$x$", "</svg><script>", "=sum", "שלום", "a\x1bb"]


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """`rare` is in only the first three replicates, and `once` in only the first."""
    random = np.random.default_rng(0)
    words = [*FIRST, *SECOND, *LEANING, *AWKWARD, *(f"w{n}" for n in range(200)), "rare", "once"]
    vectors = random.normal(size=(len(words), 24))
    vectors[5:10] = vectors[:5] + 0.2 * random.normal(size=(5, 24))
    vectors[:16, 0] = [4] * 5 + [-4] * 5 + [2 * lean for lean in LEANING.values()]
    replicates = np.array(
        [
            (vectors + 0.3 * random.normal(size=vectors.shape)) @ ortho_group.rvs(24, 1, random)
            for _ in range(5)
        ]
    )
    replicates[3:, -2] = replicates[1:, -1] = 0
    folder = tmp_path_factory.mktemp("planted")
    counts = 10_000 // np.arange(1, len(words) + 1)
    return SimpleNamespace(
        model=replicated_model(folder / "planted", words, vectors, replicates, counts),
        directory=folder / "planted",
        # Each replicate as a model of its own, of the words that it saw.
        alone=[
            build_model(folder / str(n), np.array(words)[seen], values[seen])
            for n, values in enumerate(replicates)
            for seen in [values.any(axis=1)]
        ],
        pairs=list(zip(FIRST, SECOND, strict=True)),
        leaning=list(LEANING),
        awkward=AWKWARD,
    )


@pytest.fixture(scope="session")
def degenerate(tmp_path_factory):
    vectors = {
        "she": [1, 1, 0],
        "he": [-1, 1, 0],
        "twin": [2, 2, 0],
        "zero": [0, 0, 0],
        "along": [1, 0, 0],
        "across": [0, 0, 1],
        "also": [0, 1, 1],
    }
    return build_model(tmp_path_factory.mktemp("degenerate") / "m", vectors, [*vectors.values()])
