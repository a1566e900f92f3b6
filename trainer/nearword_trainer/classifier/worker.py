"""The program that trains one network. See `ensemble` for the other end of its pipes."""

import pickle
import sys

import torch

from nearword_trainer.classifier.network import learn


def send(message: object) -> None:
    """This fails once the parent has gone, so a worker never outlives it."""
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    lesson, seed = pickle.load(sys.stdin.buffer)
    send(learn(lesson, seed, lambda terms, loss: send((terms, loss))).arrays())
