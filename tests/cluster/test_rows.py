import pandas as pd
import pytest

from nearword_trainer import train_split
from nearword_trainer.backends.cluster import partitioning
from support.clusters import contents, stages
from support.topics import topic_documents

pytestmark = pytest.mark.slow


def test_rows_in_memory_reach_the_workers(both, small_tasks, monkeypatch):
    monkeypatch.setattr(partitioning, "BATCH_CHARACTERS", 40_000)
    rows = [
        {"text": text.split(), "side": n % 2} for n, (_, text) in enumerate(topic_documents(900))
    ]
    alone, spread = both(pd.DataFrame(rows), epochs=1)
    assert contents(spread) == contents(alone)
    assert stages(spread)["reading"]["tasks"] > 1
    alone, spread = both(rows, train_split, split_by="side", epochs=1)
    assert list(map(contents, spread.values())) == list(map(contents, alone.values()))
