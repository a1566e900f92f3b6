import numpy as np
import pytest

from nearword_trainer.algorithms.glove import Parameters, count_cells
from nearword_trainer.cooccurrence.spool import open_spool
from nearword_trainer.kernels.glove import BIAS, BIAS_SUM, SQUARED_LENGTH, VECTOR_SUM
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings


@pytest.mark.parametrize("dim", [5, pytest.param(100, marks=pytest.mark.slow), 131])
@pytest.mark.parametrize(
    ("lines", "cells"),
    [
        pytest.param([[0, 1]] * 3, {(0, 1): 3, (1, 0): 3}, id="below x_max"),
        pytest.param([[2, 0]] * 12, {(0, 2): 12, (2, 0): 12}, id="above x_max"),
        pytest.param([[1, 1]] * 2, {(1, 1): 4}, id="a word beside itself"),
    ],
)
def test_a_step_follows_autograd(encode, tmp_path, dim, lines, cells):
    torch = pytest.importorskip("torch")
    settings = Settings(dim=dim, window=1, learning_rate=0.1, x_max=10, memory=1 << 20)
    model, random = Parameters(3, 2, settings), np.random.default_rng(0)
    model.vectors[:] = random.normal(0, 0.3, model.vectors.shape)
    model.extras[:, BIAS] = random.normal(0, 1, len(model.rows))
    model.extras[:, [BIAS_SUM, VECTOR_SUM]] = random.uniform(1, 9, (len(model.rows), 2))
    model.extras[:, SQUARED_LENGTH] = (model.vectors**2).sum(axis=1)
    old_vectors, old = model.vectors.copy(), model.extras.copy()

    vectors = torch.tensor(old_vectors, dtype=torch.float64, requires_grad=True)
    biases = torch.tensor(old[:, BIAS], dtype=torch.float64, requires_grad=True)
    loss = 0
    for (word, context), count in cells.items():
        w, c = 2 * model.slots[word], 2 * model.slots[context] + 1
        error = vectors[w] @ vectors[c] + biases[w] + biases[c] - np.log(count)
        loss += min(1, (count / 10) ** 0.75) * error**2
    (loss / 2).backward()
    of_vectors, of_biases = 0.1 * vectors.grad.numpy(), biases.grad.numpy()

    with open_spool(tmp_path / "cells", 0) as spool:
        (stratum,) = count_cells(encode(lines, 3), settings, Run(tmp_path), 2, spool)
        work = model.train(stratum)

    def close(expected):
        return pytest.approx(expected, rel=1e-4, abs=1e-5)

    change = model.extras - old
    assert (work.loss, work.examples) == (close(loss.item()), len(cells))
    assert model.vectors - old_vectors == close(-of_vectors / np.sqrt(old[:, [VECTOR_SUM]]))
    assert change[:, BIAS] == close(-of_biases / np.sqrt(old[:, BIAS_SUM]))
    assert change[:, BIAS_SUM] == close(of_biases**2)
    assert change[:, VECTOR_SUM] == close((of_vectors**2).mean(axis=1))
    assert model.extras[:, SQUARED_LENGTH] == close((model.vectors**2).sum(axis=1))
