"""The limits that the training settings declare."""

from annotated_types import Ge, Le

from nearword.runtime.operation import parameters_of
from nearword_trainer import train
from nearword_trainer.runtime.settings import MAX_MEMORY, MIN_MEMORY

RANGES = {"memory": (MIN_MEMORY, MAX_MEMORY), "center": (False, True)} | {
    name: (parameter.shape.mark(Ge).ge, parameter.shape.mark(Le).le)
    for name, parameter in parameters_of(train).items()
    if parameter.shape.mark(Le)
}
