"""Ready trained weights for the package: smooth them for 8 bits, and calibrate them on dev.

python -m recipes.sentiment.finish SST FOLDER TRAINED OUT
"""

import argparse
import random
from itertools import islice
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor

from nearword_trainer.classifier.general import download_encoder
from recipes.sentiment.data import Rated, dev_sample, draw_epoch, read_all
from recipes.sentiment.network import GRADES, Batch, Network, pack
from recipes.sentiment.train import SIDE_OF, losses

SMOOTHING_BATCHES = 8
# Above the 90% that is promised, since it is estimated from only some hundreds of texts.
SURE_ACCURACY = 0.92
OFFSET_PENALTY = 4.0


@torch.no_grad()
def smoothing(network: Network, batches: list[Batch]) -> Tensor:
    """The factors that move half of each outlying dimension's size from states to weights."""
    squares = []
    for batch in batches:
        normalized: list[Tensor] = []
        network(batch, normalized)
        squares.append(torch.stack(normalized[:-1])[:, batch.owners >= 0].float().square().mean(1))
    sizes = torch.stack(squares).mean(0).sqrt()
    return (sizes / sizes.median(1, keepdim=True).values).clamp(min=1) ** -0.5


def calibration(logits: Tensor, texts: list[Rated]) -> tuple[Tensor, Tensor]:
    """The inverse temperature and the offsets with the least loss on the majorities' labels."""
    scale, offsets = torch.ones(1, requires_grad=True), torch.zeros(GRADES, requires_grad=True)
    sides = torch.eye(SIDE_OF.shape[1]).tolist()
    voted = [rated._replace(sides=tuple(sides[rated.side])) for rated in texts]
    optimizer = torch.optim.LBFGS([scale, offsets], line_search_fn="strong_wolfe")

    def objective() -> Tensor:
        optimizer.zero_grad()
        loss = losses(logits * scale + offsets, voted).sum() + OFFSET_PENALTY * offsets @ offsets
        loss.backward()
        return loss

    optimizer.step(objective)
    return scale.detach(), offsets.detach()


def sure_odds(logits: Tensor) -> float:
    """The least odds against the runner-up at which verdicts should be right often enough.

    It goes by the calibrated probabilities, since a count of so few errors would be noisy.
    """
    chances = (logits.softmax(1) @ SIDE_OF).topk(2).values
    odds, order = (chances[:, 0] / chances[:, 1]).sort(descending=True)
    expected = chances[order, 0].cumsum(0) / torch.arange(1, len(logits) + 1)
    return float(odds[expected >= SURE_ACCURACY].min())


def finish(texts: list[Rated], trained: Path, out: Path) -> None:
    encoder, tokenizer_file = download_encoder(lambda _: None)
    network, tokenizer = Network(encoder), Tokenizer.from_file(str(tokenizer_file))
    network.load_state_dict(load_file(trained))
    dev = dev_sample(texts)
    with torch.no_grad():
        logits = torch.cat([network(batch) for batch in pack(dev, tokenizer)])
    scale, offsets = calibration(logits, dev)
    everyday = [at for at, rated in enumerate(dev) if rated.group == "dynasent-1"]
    odds = sure_odds((logits * scale + offsets)[everyday])
    print(f"scale {scale.item():.2f}, offsets {offsets.numpy().round(2)}, sure at odds {odds:.1f}")

    sample = islice(pack(draw_epoch(texts, random.Random(0)), tokenizer), SMOOTHING_BATCHES)
    weights = network.state_dict() | {"smoothing": smoothing(network, list(sample))}
    weights["head.weight"] = weights["head.weight"] * scale
    weights["head.bias"] = weights["head.bias"] * scale + offsets
    halved = {name: tensor.half() for name, tensor in weights.items()}
    save_file(halved, out, {"sure_odds": f"{odds:.1f}"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sst", type=Path, help="the folder of train.txt, dev.txt and test.txt")
    parser.add_argument("folder", type=Path, help="the folder of DynaSent's and VADER's files")
    parser.add_argument("trained", type=Path, help="the file that recipes.sentiment.train wrote")
    parser.add_argument("out", type=Path, help="the safetensors file to write")
    args = parser.parse_args()
    finish(read_all(args.sst, args.folder), args.trained, args.out)


if __name__ == "__main__":
    main()
