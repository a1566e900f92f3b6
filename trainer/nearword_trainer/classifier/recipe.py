"""The ways to make a classifier: over the vectors, by fine-tuning, or by attaching."""

from dataclasses import asdict, dataclass

from nearword.classifiers.encoding import Reader
from nearword.runtime.environment import require
from nearword.runtime.progress import Progress, Step
from nearword.store.draft import Draft
from nearword.vectors.space import Space
from nearword_trainer.classifier.dataset import DataSource
from nearword_trainer.classifier.scores import FittedClassifier
from nearword_trainer.classifier.tuning import Tuning, attach, fine_tune


@dataclass(frozen=True)
class Recipe:
    """How to make one classifier.

    `data` alone trains over the word vectors, `tuning` alone attaches a transformer as it is, and
    the two together fine-tune it.
    """

    data: DataSource | None
    seed: int
    tuning: Tuning | None = None

    def follow(self, draft: Draft, progress: Progress) -> FittedClassifier:
        """Make the classifier, over the draft's vectors and in its scratch folder."""
        # These load scipy and pyarrow, which a run with no classifier should not pay for.
        from nearword_trainer.classifier.fitting import fit
        from nearword_trainer.classifier.reading import read_dataset

        require("torch", "Training a classifier")
        if self.tuning:
            require("transformers", "--encoder")
        folder = draft.scratch.absolute() / "transformer"
        if self.data is None:
            assert self.tuning is not None
            return attach(self.tuning.encoder, folder, progress)

        space = Space.open(draft.preview())
        progress(Step("Reading the labelled texts"))
        tokenizer = Reader(space.tokenizer)
        dataset = read_dataset(self.data, tokenizer, verbatim=self.tuning is not None)
        if self.tuning:
            fitted = fine_tune(self.tuning, dataset, self.seed, folder, progress)
        else:
            fitted = fit(space, dataset, self.seed, progress)
        meta = {
            "labels": dataset.labels,
            "default_label": dataset.default_label,
            "trained_on": dataset.trained_on,
            "pairs": bool(self.data.pair_column),
            "examples": len(dataset.train),
            "data": asdict(self.data.recorded()),
            "seed": self.seed,
        }
        return fitted._replace(meta=fitted.meta | meta)
