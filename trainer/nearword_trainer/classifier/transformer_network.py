"""Making a transformer classifier, or a teacher's labels. Only a child process imports this."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from nearword.files.hub import public_name
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import UnknownModel
from nearword.text_models.classifiers.classifier import Item
from nearword.text_models.neural.classifier import SequenceClassifier
from nearword_trainer.classifier.dataset import Example, LabelledDataset
from nearword_trainer.classifier.teaching import STAGE, match_labels
from nearword_trainer.classifier.transformer import SavedClassifier
from nearword_trainer.fine_tuning import loop
from nearword_trainer.fine_tuning.process import Report, in_batches
from nearword_trainer.fine_tuning.settings import FineTuning

# The L2 penalties tried on a new last layer, the strongest first.
PENALTIES = (1e-1, 3e-2, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4)
ITERATIONS = 100


def attach(source: str, folder: Path, report: Report) -> SavedClassifier:
    """Copy into `folder` a model that is a classifier already."""
    classifier = _load_tuned(source)
    loop.save(classifier, folder)
    return SavedClassifier(loop.labels_of(classifier), classifier.segment_ids, [])


def fine_tune(
    encoder: str,
    tuning: FineTuning,
    dataset: LabelledDataset,
    seed: int,
    folder: Path,
    report: Report,
) -> SavedClassifier:
    """Train the whole network, or with `freeze_encoder` its last layer, and save it in `folder`."""
    torch.manual_seed(seed)
    classifier = loop.load_for_labels(SequenceClassifier, encoder, dataset.labels)
    if tuning.freeze_encoder:
        outputs = _fit_last_layer(classifier, dataset, report)
    else:
        targets = _targets(dataset.train)

        def loss_of(indices: Ints, output: Any) -> torch.Tensor:
            wanted = targets[indices].to(output.logits.device)
            return cross_entropy(output.logits, wanted, reduction="sum")

        inputs = classifier.inputs(_items(dataset.train))
        loop.optimise(classifier, inputs, loss_of, tuning.schedule, seed, report)
        outputs = [classifier.predict(_items(split)) for split in dataset.held_out.values()]
    loop.save(classifier, folder)
    return SavedClassifier(dataset.labels, classifier.segment_ids, outputs)


def teach(
    source: str, texts: Sequence[str], wanted: list[str] | None, report: Report
) -> tuple[list[str], Floats]:
    """A classifier's labels, which must fit any `wanted`, and its logits for each text."""
    teacher = _load_tuned(source)
    labels = loop.labels_of(teacher)
    match_labels(labels, wanted or labels)
    teacher.speed_up()
    batches = in_batches([(text,) for text in texts], STAGE, report)
    return labels, np.concatenate([teacher.predict(batch)[0] for batch in batches])


def _load_tuned(source: str) -> SequenceClassifier:
    classifier = loop.load_tuned(SequenceClassifier, source)
    labels = loop.labels_of(classifier)
    exclusive = classifier.model.config.problem_type in (None, "single_label_classification")
    if not (exclusive and len(set(labels)) == len(labels) > 1):
        raise UnknownModel(
            f"{public_name(source)} does not choose one of several labels: it gives a score, or "
            "many labels. Give `data` to fine-tune it as a classifier.",
            "data",
        )
    return classifier


def _fit_last_layer(
    classifier: SequenceClassifier, dataset: LabelledDataset, report: Report
) -> list[tuple[Floats, Floats]]:
    """Fit the last layer to the 8-bit encoder's output. Return the held-out logits and coverage."""
    layer = loop.last_layer(classifier.model)
    encoder = SequenceClassifier(
        deepcopy(classifier.model), classifier.tokenizer, classifier.segment_ids
    )
    # The copy's last layer hands on its input, so that its "logits" are the features.
    loop.last_layer(encoder.model).register_forward_hook(lambda _, inputs, __: inputs[0])
    encoder.speed_up()
    splits = [dataset.train, *dataset.held_out.values()]
    items = [item for split in splits for item in _items(split)]
    read = [
        encoder.predict(batch) for batch in in_batches(items, "Reading with the encoder", report)
    ]
    cuts = np.cumsum([len(split) for split in splits[:-1]])
    features, coverage = (np.split(np.concatenate(rows), cuts) for rows in zip(*read, strict=True))
    train, *held_out = map(torch.from_numpy, features)
    weight, bias = _logistic_regression(
        train, _targets(dataset.train), held_out[0], _targets(dataset.dev), len(dataset.labels)
    )
    if layer.bias is None:
        bias = torch.zeros_like(bias)  # Calibration supplies the offsets.
    layer.load_state_dict({"weight": weight, "bias": bias}, strict=False)
    logits = [(split @ weight.T + bias).numpy() for split in held_out]
    return list(zip(logits, coverage[1:], strict=True))


def _logistic_regression(
    train: torch.Tensor,
    targets: torch.Tensor,
    dev: torch.Tensor,
    dev_targets: torch.Tensor,
    labels: int,
) -> tuple[torch.Tensor, torch.Tensor]:
    """The weights and biases, under the penalty that gives the least loss on dev."""
    mean = train.mean(dim=0)
    spread = (train - mean).square().mean().sqrt().clamp(min=1e-6)
    train, dev = (train - mean) / spread, (dev - mean) / spread
    layer, fits = torch.nn.Linear(train.shape[1], labels), []
    for penalty in PENALTIES:
        lbfgs = torch.optim.LBFGS(
            layer.parameters(), max_iter=ITERATIONS, history_size=10, line_search_fn="strong_wolfe"
        )

        def objective(penalty: float = penalty) -> torch.Tensor:
            layer.zero_grad()
            loss = cross_entropy(layer(train), targets) + penalty * layer.weight.square().sum() / 2
            loss.backward()
            return loss

        lbfgs.step(objective)
        with torch.no_grad():
            weight = layer.weight / spread
            fits.append(
                (cross_entropy(layer(dev), dev_targets), weight, layer.bias - weight @ mean)
            )
    return min(fits, key=lambda fit: fit[0])[1:]


def _items(examples: Sequence[Example]) -> list[Item]:
    return [example.texts for example in examples]


def _targets(examples: Sequence[Example]) -> torch.Tensor:
    return torch.tensor([example.label for example in examples])
