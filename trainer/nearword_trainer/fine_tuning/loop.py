"""Fine-tuning a pretrained transformer for any task. Only a child process imports this."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from nearword.files.hub import public_name
from nearword.parts.span_finders import TAGGER
from nearword.runtime.arrays import Ints
from nearword.runtime.errors import TrainingFailed, UnknownModel
from nearword.text_models.neural import pretrained
from nearword.text_models.neural.network import Input, Network
from nearword.text_models.neural.reader import SpanReader
from nearword.text_models.neural.tagger import WordTagger
from nearword.text_models.neural.windows import WindowedNetwork
from nearword_trainer.fine_tuning.process import FILES, Report
from nearword_trainer.fine_tuning.settings import DIVERGED, Schedule

MIN_BATCH, MAX_BATCH, BATCHES_PER_EPOCH = 8, 32, 100
# Texts are sorted by length within this many batches, so that little of a batch is padding.
BUCKET_BATCHES = 20
WARM_UP, WEIGHT_DECAY, MAX_GRADIENT_NORM = 0.1, 0.01, 1.0
LOSS_SMOOTHING = 0.05
# The last layer of either of these would load as the other's, under the same name.
LOOKALIKES = ("ForSequenceClassification", "ForTokenClassification")

N = TypeVar("N", bound=Network)
# From some inputs' indices and the model's output for them, to the sum of their losses.
Loss = Callable[[Ints, Any], torch.Tensor]


def attach(encoder: str, kind: str, folder: Path, report: Report) -> dict[str, Any]:
    """Copy into `folder` a model that is a tagger or a reader already, and describe it."""
    network = load_tuned(WordTagger if kind == TAGGER else SpanReader, encoder)
    save(network, folder)
    labels = labels_of(network) if kind == TAGGER else []
    return {"labels": labels, "segment_ids": network.segment_ids}


def load_tuned(task: type[N], source: str) -> N:
    """Load a model that has been fine-tuned for `task` already."""
    loaded = pretrained.load(source, task.auto_class, expected=None)
    saved_as = "".join(loaded.model.config.architectures or [])
    is_other_task = task.architecture not in saved_as and saved_as.endswith(LOOKALIKES)
    if loaded.missing_weights or is_other_task:
        raise UnknownModel(
            f"{public_name(source)} has not been fine-tuned as a {task.title}. "
            "Give `data` to fine-tune it.",
            "data",
        )
    return _as_network(task, loaded, public_name(source))


def load_for_labels(task: type[N], source: str, labels: Sequence[str]) -> N:
    """Load an encoder, with a new last layer that chooses among `labels`."""
    loaded = pretrained.load(
        source,
        task.auto_class,
        expected=None,
        id2label=dict(enumerate(labels)),
        label2id={label: at for at, label in enumerate(labels)},
        problem_type="single_label_classification",
        ignore_mismatched_sizes=True,
    )
    # A last layer that came with the model means other labels, or the same in another order.
    last_layer(loaded.model).reset_parameters()
    return _as_network(task, loaded, public_name(source))


def load_as_is(task: type[N], source: str) -> N:
    """Load an encoder with its last layer for `task`, or a new one if it has none."""
    loaded = pretrained.load(source, task.auto_class, expected=None, num_labels=2)
    return _as_network(task, loaded, public_name(source))


def last_layer(model: Any) -> torch.nn.Linear:
    body = set(model.base_model.modules())
    *_, last = (m for m in model.modules() if isinstance(m, torch.nn.Linear) and m not in body)
    return last


def labels_of(network: Network) -> list[str]:
    config = network.model.config
    return [str(config.id2label[at]) for at in range(config.num_labels)]


def optimise(
    network: Network,
    inputs: Sequence[Input],
    loss_of: Loss,
    schedule: Schedule,
    seed: int,
    report: Report,
) -> None:
    """Train the network on `inputs` by AdamW, and leave it ready to answer."""
    model = network.model.to("cuda" if torch.cuda.is_available() else "cpu").train()
    # The input embeddings are up to half of the weights, and few of them occur in any text.
    model.get_input_embeddings().requires_grad_(False)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    adam = torch.optim.AdamW(weights, weight_decay=WEIGHT_DECAY, fused=True)
    lengths, random = np.array([len(each.ids) for each in inputs]), np.random.default_rng(seed)
    done, total, smoothed = 0, schedule.epochs * len(inputs), 0.0
    for batch in (b for _ in range(schedule.epochs) for b in _epoch_batches(lengths, random)):
        mean = 0.0
        # Long texts go through a few at a time, with gradient accumulation.
        for indices, output in network.batches([inputs[at] for at in batch]):
            loss = loss_of(batch[indices], output) / len(batch)
            loss.backward()
            mean += loss.item()
        if not np.isfinite(mean):
            raise TrainingFailed(DIVERGED, "learning_rate")
        torch.nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM)
        share = (done + len(batch) / 2) / total
        rate_scale = min(share / WARM_UP, (1 - share) / (1 - WARM_UP))
        adam.param_groups[0]["lr"] = schedule.learning_rate * rate_scale
        adam.step()
        adam.zero_grad()
        smoothed += (LOSS_SMOOTHING if done else 1) * (mean - smoothed)
        done += len(batch)
        report("Fine-tuning", done, total, "texts", smoothed)
    model.eval()


def save(network: Network, folder: Path) -> None:
    """Write the files that `FILES` names."""
    try:
        network.model.cpu().save_pretrained(folder, max_shard_size="1000GB")
        (folder / FILES["tokenizer"]).write_text(network.tokenizer.to_str(), encoding="utf-8")
        # safetensors writes for the owner alone, and a server may run as another user.
        shutil.copymode(folder / FILES["config"], folder / FILES["weights"])
    except Exception as error:  # safetensors reports a full disk with an error of its own.
        raise TrainingFailed(
            f"Could not store the {network.title}: {error}. Check the disk."
        ) from error


def _epoch_batches(lengths: Ints, random: np.random.Generator) -> Iterator[Ints]:
    """Yield one epoch's shuffled batches, bucketed by length."""
    size = min(max(len(lengths) // BATCHES_PER_EPOCH, MIN_BATCH), MAX_BATCH)
    order = random.permutation(len(lengths))
    for start in range(0, len(order), size * BUCKET_BATCHES):
        window = order[start : start + size * BUCKET_BATCHES]
        window = window[np.argsort(lengths[window], kind="stable")]
        batches = np.array_split(window, -(-len(window) // size))
        yield from (batches[at] for at in random.permutation(len(batches)))


def _as_network(task: type[N], loaded: pretrained.Pretrained, name: str) -> N:
    wrapper, config = loaded.tokenizer, loaded.model.config
    tokenizer: Any = getattr(wrapper, "backend_tokenizer", None)
    if tokenizer is None:
        raise UnknownModel(f"{name} has no tokenizer that tokenizer.json can hold. Choose another.")
    if getattr(config, "pad_token_id", None) is None:
        # GPT-2 has none, and finds the end of each text by it.
        config.pad_token_id = wrapper.pad_token_id or wrapper.eos_token_id or 0
    tokenizer.enable_truncation(loaded.max_length)
    # Places in a window are counted from its start.
    side = "right" if issubclass(task, WindowedNetwork) else wrapper.padding_side
    tokenizer.enable_padding(direction=side, pad_id=config.pad_token_id)
    return task(loaded.model, tokenizer, "token_type_ids" in wrapper.model_input_names)
