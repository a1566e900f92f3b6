"""Does `change` agree with people's ratings of how much words changed (DWUG)?

    python -m benchmarks.rated_change DWUG_FOLDER --vectors DIR [--transformer NAME]

Each rated use is a document, with its word in the dictionary's form. See docs/calibration.md.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from scipy.stats import spearmanr

import nearword
from nearword.questions.groups.change import ChangeMeter
from nearword.questions.groups.design import Design
from nearword.questions.groups.embedding import UseEmbedder
from nearword.questions.groups.options import RegressionOptions
from nearword.questions.groups.uses import Target
from nearword_trainer import train

STABLE, CHANGED = 0.15, 0.4
ENCODED_USES = 100


def corpus_model(folder: Path, out: Path) -> nearword.Model:
    rows = []
    for path in sorted(folder.glob("data/*/uses.csv")):
        for use in pd.read_csv(path, sep="\t", quoting=3).itertuples():
            start, end = map(int, use.indexes_target_token.split(":"))
            text = use.context[:start] + path.parent.name.split("_")[0] + use.context[end:]
            rows.append({"text": text, "grouping": use.grouping})
    settings = {"algorithm": "ppmi", "keep_text": True, "threads": 1, "index": "exact"}
    return train(rows, out, text_column="text", metadata=["grouping"], **settings)


def ratings(folder: Path) -> pd.Series:
    table = pd.read_csv(folder / "stats/opt/stats_groupings.csv", sep="\t")
    return table.set_index(table.lemma.str.split("_").str[0]).change_graded


def encoded_changes(model: nearword.Model, words: list[str], **options: Any) -> list[float | None]:
    """Each word's `change` from a sample of its uses, without reading any control words."""
    study = RegressionOptions(**options)
    design, embedder = (
        Design.read(model, "grouping", study, "on"),
        UseEmbedder.open(model, None, study),
    )
    meter = ChangeMeter(model, design, embedder)
    targets = (Target.parse(model.space, word) for word in words)
    return [meter.change(embedder.read(target, None, ENCODED_USES)) for target in targets]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--vectors", type=nearword.load)
    parser.add_argument("--transformer")
    given = parser.parse_args()
    rated = ratings(given.folder)
    with TemporaryDirectory() as work:
        model = corpus_model(given.folder, Path(work, "model"))
        if given.transformer:
            changes = encoded_changes(model, list(rated.index), transformer=given.transformer)
        else:
            found = [model.regress(word, "grouping", vectors=given.vectors) for word in rated.index]
            changes = [result.change for result in found]
            beyond = pd.Series([result.exceeds_drift for result in found], rated.index)
            for name, some in (("under", rated < STABLE), ("over", rated > CHANGED)):
                print(f"Rated {name}, beyond the drift: {beyond[some].sum()} of {some.sum()}")
    print(f"Spearman: {spearmanr(changes, rated).statistic:.3f}")


if __name__ == "__main__":
    main()
