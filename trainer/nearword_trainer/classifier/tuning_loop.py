"""Fine-tuning a pretrained transformer in torch. Only a child process imports this."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from nearword.classifiers.classifier import Item
from nearword.files.hub import public_name
from nearword.neural import pretrained
from nearword.neural.classifier import SequenceClassifier
from nearword.runtime.arrays import Ints
from nearword.runtime.errors import TrainingFailed, UnknownModel
from nearword_trainer.classifier.dataset import LabelledDataset
from nearword_trainer.classifier.tuning import FILES, FineTuning, SavedTransformer

MIN_BATCH, MAX_BATCH, BATCHES_PER_EPOCH = 8, 32, 50
# Texts are sorted by length within this many batches, so that little of a batch is padding.
BUCKET_BATCHES = 20
WARM_UP, WEIGHT_DECAY, MAX_GRADIENT_NORM = 0.1, 0.01, 1.0

Report = Callable[[int, float], None]


def attach(source: str, folder: Path, report: Report) -> SavedTransformer:
    """Copy into `folder` a model that is a classifier already."""
    loaded = pretrained.load(source, AutoModelForSequenceClassification, expected=None)
    config, name = loaded.model.config, public_name(source)
    if loaded.missing_weights:
        raise UnknownModel(
            f"{name} has not been fine-tuned as a classifier. Add --data to fine-tune it.", "data"
        )
    labels = [str(config.id2label[at]) for at in range(config.num_labels)]
    exclusive = config.problem_type in (None, "single_label_classification")
    if not (exclusive and len(set(labels)) == len(labels) > 1):
        raise UnknownModel(
            f"{name} does not choose one of several labels: it gives a score, or many labels. "
            "Add --data to fine-tune it as a classifier.",
            "data",
        )
    return _save(_as_classifier(loaded, name), labels, folder, [])


def fine_tune(
    tuning: FineTuning, dataset: LabelledDataset, seed: int, folder: Path, report: Report
) -> SavedTransformer:
    """Fine-tune, and save into `folder`. `report` gets each batch's size and loss."""
    torch.manual_seed(seed)
    classifier = _with_new_head(tuning.encoder, dataset.labels)
    model = classifier.model.to("cuda" if torch.cuda.is_available() else "cpu").train()
    # The input embeddings are up to half of the weights, and few of them occur in any text.
    model.get_input_embeddings().requires_grad_(False)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    adam = torch.optim.AdamW(weights, weight_decay=WEIGHT_DECAY, fused=True)
    items, random = [example.texts for example in dataset.train], np.random.default_rng(seed)
    targets = torch.tensor([example.label for example in dataset.train], device=model.device)
    done, total = 0, tuning.epochs * len(items)
    for batch in (b for _ in range(tuning.epochs) for b in _epoch_batches(items, random)):
        share = (done + len(batch) / 2) / total
        rate_scale = min(share / WARM_UP, (1 - share) / (1 - WARM_UP))
        loss = _backward(classifier, [items[at] for at in batch], targets[batch.tolist()])
        if not np.isfinite(loss):
            raise TrainingFailed("Fine-tuning diverged. Lower --learning-rate.", "learning_rate")
        torch.nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM)
        adam.param_groups[0]["lr"] = tuning.learning_rate * rate_scale
        adam.step()
        adam.zero_grad()
        done += len(batch)
        report(len(batch), loss)
    model.eval()
    held_out = [[example.texts for example in split] for split in dataset.held_out.values()]
    return _save(classifier, dataset.labels, folder, held_out)


def _epoch_batches(items: Sequence[Item], random: np.random.Generator) -> Iterator[Ints]:
    """Yield one epoch's shuffled batches, bucketed by length."""
    size = min(max(len(items) // BATCHES_PER_EPOCH, MIN_BATCH), MAX_BATCH)
    lengths = np.array([sum(map(len, item)) for item in items])
    order = random.permutation(len(items))
    for start in range(0, len(order), size * BUCKET_BATCHES):
        window = order[start : start + size * BUCKET_BATCHES]
        window = window[np.argsort(lengths[window], kind="stable")]
        batches = np.array_split(window, -(-len(window) // size))
        yield from (batches[at] for at in random.permutation(len(batches)))


def _backward(
    classifier: SequenceClassifier, items: Sequence[Item], targets: torch.Tensor
) -> float:
    """Backpropagate a batch's mean loss, and return it.

    Long texts go through a few at a time, with gradient accumulation.
    """
    mean = 0.0
    for indices, encodings in classifier.batches(items):
        logits = classifier.logits(encodings)
        loss = torch.nn.functional.cross_entropy(logits, targets[indices], reduction="sum")
        (loss / len(items)).backward()
        mean += loss.item() / len(items)
    return mean


def _with_new_head(source: str, labels: list[str]) -> SequenceClassifier:
    loaded = pretrained.load(
        source,
        AutoModelForSequenceClassification,
        expected=None,
        id2label=dict(enumerate(labels)),
        label2id={label: at for at, label in enumerate(labels)},
        problem_type="single_label_classification",
        ignore_mismatched_sizes=True,
    )
    model = loaded.model
    body = set(model.base_model.modules())
    # A last layer that came with the model means other labels, or the same in another order.
    *_, last = (m for m in model.modules() if isinstance(m, torch.nn.Linear) and m not in body)
    last.reset_parameters()
    return _as_classifier(loaded, public_name(source))


def _as_classifier(loaded: pretrained.Pretrained, name: str) -> SequenceClassifier:
    wrapper, config = loaded.tokenizer, loaded.model.config
    tokenizer: Any = getattr(wrapper, "backend_tokenizer", None)
    if tokenizer is None:
        raise UnknownModel(f"{name} has no tokenizer that tokenizer.json can hold. Choose another.")
    if getattr(config, "pad_token_id", None) is None:
        # GPT-2 has none, and finds the end of each text by it.
        config.pad_token_id = wrapper.pad_token_id or wrapper.eos_token_id or 0
    tokenizer.enable_truncation(loaded.max_length)
    tokenizer.enable_padding(direction=wrapper.padding_side, pad_id=config.pad_token_id)
    return SequenceClassifier(
        loaded.model, tokenizer, "token_type_ids" in wrapper.model_input_names
    )


def _save(
    classifier: SequenceClassifier,
    labels: list[str],
    folder: Path,
    held_out: Sequence[Sequence[Item]],
) -> SavedTransformer:
    held_out_outputs = [classifier.predict(items) for items in held_out]
    try:
        classifier.model.cpu().save_pretrained(folder, max_shard_size="1000GB")
        (folder / FILES["tokenizer"]).write_text(classifier.tokenizer.to_str(), encoding="utf-8")
        # safetensors writes for the owner alone, and a server may run as another user.
        shutil.copymode(folder / FILES["config"], folder / FILES["weights"])
    except Exception as error:  # safetensors reports a full disk with an error of its own.
        raise TrainingFailed(f"Could not store the classifier: {error}. Check the disk.") from error
    return SavedTransformer(labels, classifier.segment_ids, held_out_outputs)
