"""The numbers that decide what an algorithm learns, and their allowed ranges."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from nearword.runtime.errors import InvalidRequest

RANGES: dict[str, tuple[float, float]] = {
    "dim": (1, 4096),
    "window": (1, 100),
    "negatives": (1, 100),
    "subsample": (0, 1),
    "epochs": (1, 10_000),
    "learning_rate": (1e-9, 1e6),
    "x_max": (1e-3, 1e9),
    "distance_power": (0, 2),
    "unseen_pairs": (0, 100),
    "min_ngram": (1, 20),
    "max_ngram": (1, 20),
    "context_weight": (0, 10),
    "ppmi_weight": (0, 10),
    "center": (0, 1),
    "memory": (1 << 20, 1 << 50),
}


@dataclass(frozen=True)
class Settings:
    """An algorithm's hyperparameters.

    An algorithm reads only the fields that it gives a default; the others stay 0.
    """

    dim: int = 0
    window: int = 0
    negatives: int = 0
    subsample: float = 0.0
    epochs: int = 0
    learning_rate: float = 0.0
    x_max: float = 0.0
    distance_power: float = 0.0
    unseen_pairs: float = 0.0
    min_ngram: int = 0
    max_ngram: int = 0
    context_weight: float = 0.0
    center: bool = False
    ppmi_weight: float = 0.0
    memory: int = 0


def flag(name: str) -> str:
    """The command-line flag of an option."""
    return "--" + name.replace("_", "-")


def as_flags(settings: Mapping[str, float]) -> str:
    """The flags that give these settings."""
    return " ".join(
        flag(name if value else f"no_{name}")
        if isinstance(value, bool)
        else f"{flag(name)} {value:g}"
        for name, value in settings.items()
    )


def check_setting(name: str, value: float) -> None:
    """Raise InvalidRequest if `value` is outside the setting's range."""
    low, high = RANGES[name]
    whole = next(field.type is int for field in fields(Settings) if field.name == name)
    if not low <= value <= high:
        kind = "a whole number" if whole else "a number"
        raise InvalidRequest(
            f"{flag(name)} is {value}; give {kind} from {low:,} to {high:,}.", name
        )
