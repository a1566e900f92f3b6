"""Train the general classifier's weights. The best on dev so far are always in the output file.

python -m recipes.sentiment.train SST FOLDER OUT
"""

import argparse
import random
import time
from collections import defaultdict
from itertools import chain, count, islice
from pathlib import Path
from statistics import fmean

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from nearword_trainer.classifier.general import download_encoder
from recipes.sentiment.data import SIDE_OF_GRADE, Rated, dev_sample, draw_epoch, read_all
from recipes.sentiment.network import Batch, Network, pack

LEARNING_RATE, WEIGHT_DECAY = 1e-3, 0.05
WARMUP_STEPS, STEADY_STEPS = 60, 600
STEPS, STEPS_PER_CHECK = 2000, 400
SIDE_OF = functional.one_hot(torch.tensor(SIDE_OF_GRADE)).float()


def losses(logits: Tensor, texts: list[Rated]) -> Tensor:
    """Each text's cross-entropy: of its grade if it has one, or else of the sums of each side."""
    grades = logits.log_softmax(1)
    sides = (grades.exp() @ SIDE_OF).log()
    by_side = -(sides * torch.tensor([rated.sides for rated in texts])).sum(1)
    graded = torch.tensor([rated.grade is not None for rated in texts])
    wanted = torch.tensor([rated.grade or 0 for rated in texts])
    return torch.where(graded, functional.nll_loss(grades, wanted, reduction="none"), by_side)


@torch.no_grad()
def dev_loss(network: Network, batches: list[Batch]) -> float:
    """The mean loss on dev. Each set's accuracy by side is printed."""
    found, right = [], defaultdict(list)
    for batch in batches:
        logits = network(batch)
        found += losses(logits, batch.texts).tolist()
        for rated, side in zip(batch.texts, (logits.softmax(1) @ SIDE_OF).argmax(1), strict=True):
            right[rated.group].append(rated.side == side.item())
    print(f"dev loss {fmean(found):.4f}", *(f"{k} {fmean(v):.1%}" for k, v in right.items()))
    return fmean(found)


def train(texts: list[Rated], out: Path, steps: int) -> None:
    torch.manual_seed(0)
    rng = random.Random(0)
    encoder, tokenizer_file = download_encoder(lambda _: None)
    network, tokenizer = Network(encoder), Tokenizer.from_file(str(tokenizer_file))
    parameters = list(network.parameters())
    optimizer = torch.optim.AdamW(parameters, weight_decay=WEIGHT_DECAY, fused=True)
    # A running average of the weights steadies them, so a run can end anywhere.
    average = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    dev, best = list(pack(dev_sample(texts), tokenizer)), float("inf")
    batches = pack(chain.from_iterable(draw_epoch(texts, rng) for _ in count()), tokenizer)
    for step, batch in enumerate(islice(batches, steps), 1):
        rate = min(step / WARMUP_STEPS, 1, (STEADY_STEPS / step) ** 0.5)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * rate
        loss = losses(network(batch), batch.texts).mean()
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        for name, tensor in network.state_dict().items():
            average[name].lerp_(tensor, 8 / (step + 7))
        if step % 10 == 0:
            print(f"step {step}, loss {loss:.3f}, {time.process_time():.0f} CPU s", flush=True)
        if step % STEPS_PER_CHECK == 0:
            current = {name: tensor.clone() for name, tensor in network.state_dict().items()}
            network.load_state_dict(average)
            if (found := dev_loss(network, dev)) < best:
                best = found
                save_file({name: tensor.half() for name, tensor in average.items()}, out)
            network.load_state_dict(current)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sst", type=Path, help="the folder of train.txt, dev.txt and test.txt")
    parser.add_argument("folder", type=Path, help="the folder of DynaSent's and VADER's files")
    parser.add_argument("out", type=Path, help="the safetensors file to write")
    parser.add_argument("--steps", type=int, default=STEPS)
    args = parser.parse_args()
    train(read_all(args.sst, args.folder), args.out, args.steps)


if __name__ == "__main__":
    main()
