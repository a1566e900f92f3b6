"""What a classifier is made from, and the record of it by which it can be made again."""

import logging
from dataclasses import asdict, dataclass
from typing import Any

from nearword.runtime.environment import require
from nearword.runtime.errors import InvalidRequest, abridged
from nearword.runtime.progress import Progress, Step
from nearword.store.draft import Draft
from nearword.text_models.classifiers.encoding import TermTokenizer
from nearword.text_models.classifiers.labels import SENTIMENT, find_scale, is_sentiment
from nearword.vectors.space import Space
from nearword_trainer.classifier import general
from nearword_trainer.classifier.dataset import DataSource, Teaching
from nearword_trainer.classifier.scores import FittedClassifier
from nearword_trainer.fine_tuning.settings import FineTuning

log = logging.getLogger("nearword")


@dataclass(frozen=True)
class Recipe:
    """How to make one classifier.

    `data` or `teaching`, or both, train over the word vectors, and `extra_data` adds to them.
    `tuning` alone attaches a transformer as it is, and with `data` fine-tunes it. With none of
    them, it is the general sentiment classifier.
    """

    data: DataSource | None = None
    seed: int = 1
    tuning: FineTuning | None = None
    teaching: Teaching | None = None
    sentiment: bool | None = None
    extra_data: DataSource | None = None

    @classmethod
    def from_meta(cls, meta: dict[str, Any]) -> "Recipe":
        """The recipe of a stored classifier over word vectors."""
        taught = meta.get("unlabelled") and Teaching(
            meta["teacher"]["path"], DataSource(**meta["unlabelled"])
        )
        data = meta.get("data", None if taught else {"path": "-"})
        return cls(
            data=data and DataSource(**data),
            seed=meta.get("seed", 1),
            teaching=taught,
            sentiment=meta.get("sentiment"),
            extra_data=DataSource(**meta["extra_data"]) if "extra_data" in meta else None,
        )

    @property
    def sources(self) -> list[DataSource]:
        sources = self.data, self.teaching and self.teaching.corpus, self.extra_data
        return [source for source in sources if source]

    def build(self, draft: Draft, name: str, progress: Progress) -> FittedClassifier:
        """Make the classifier `name`, over the draft's vectors and in its scratch folder."""
        if not (self.data or self.tuning or self.teaching):
            return general.assemble(progress)
        # These load scipy and pyarrow, which a run with no classifier should not pay for.
        from nearword_trainer.classifier import fitting, reading, teaching, transformer

        require("torch", "Training a classifier")
        if self.tuning or self.teaching:
            require("transformers", "`encoder`" if self.tuning else "`teacher`")
        folder = draft.scratch.absolute() / "transformer"
        if self.tuning and not self.data:
            fitted = transformer.attach(self.tuning, folder, progress)
            return fitted._replace(meta=fitted.meta | self._meaning(name, fitted.meta["labels"]))

        model = draft.preview()
        space, dataset, meta = Space.open(model), None, dict[str, Any](seed=self.seed)
        tokenizer = TermTokenizer(space.tokenizer)
        if self.data:
            progress(Step("Reading the labelled texts"))
            dataset = reading.read_dataset(self.data, tokenizer, verbatim=self.tuning is not None)
            meta |= {"data": asdict(self.data.recorded()), **self._meaning(name, dataset.labels)}
            if self.extra_data:
                dataset = reading.with_extra_data(dataset, self.extra_data, tokenizer)
                meta |= {"extra_data": asdict(self.extra_data.recorded())}
        if self.teaching:
            dataset, count = teaching.teach(self.teaching, dataset, model, tokenizer, progress)
            meta |= {
                "teacher": {"path": self.teaching.teacher},
                "unlabelled": asdict(self.teaching.corpus.recorded()),
                "model_labelled": count,
                **({} if self.data else self._meaning(name, dataset.labels)),
            }
        assert dataset is not None
        if self.tuning:
            fitted = transformer.fine_tune(self.tuning, dataset, self.seed, folder, progress)
        else:
            fitted = fitting.fit(space, dataset, self.seed, progress)
        meta |= {
            "labels": dataset.labels,
            "default_label": dataset.default_label,
            "trained_on": dataset.trained_on,
            "pairs": bool(self.data and self.data.pair_column),
            "examples": len(dataset.train) + len(dataset.ungraded) + len(dataset.extra),
        }
        return fitted._replace(meta=fitted.meta | meta)

    def _meaning(self, name: str, labels: list[str]) -> dict[str, bool]:
        """Record whether the labels are sentiment, and say so where that is a guess."""
        if self.sentiment and not find_scale(labels):
            raise InvalidRequest(
                "`sentiment=True` needs labels such as negative and positive, 0 and 1, or 1 to 5, "
                f"and these are {abridged(labels)}. Rename them, or leave it out.",
                "sentiment",
            )
        if self.sentiment is not None:
            return {"sentiment": self.sentiment}
        guess = is_sentiment(labels, name, self.data.label_column if self.data else None)
        if guess and not is_sentiment(labels):
            log.info(
                f"Reading the labels {abridged(labels)} as negative to positive. If they are not "
                "sentiment, add `sentiment=False`."
            )
        elif not guess and name == SENTIMENT and find_scale(labels):
            log.info(
                f"Nothing says what the labels {abridged(labels)} mean. If they run from negative "
                "to positive, add `sentiment=True` to have the answers say so."
            )
        return {"sentiment": guess}
