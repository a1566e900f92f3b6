"""What each stage of a run took, for the manifest."""

from dataclasses import asdict, dataclass


@dataclass
class Cost:
    """`seconds` is the client's wait, and `task_seconds` the sum over the tasks.

    Of that sum, `store_seconds` went on the working store and `kernel_seconds` on a shard's steps.
    """

    rounds: int = 0
    tasks: int = 0
    seconds: float = 0
    task_seconds: float = 0
    store_seconds: float = 0
    kernel_seconds: float = 0
    bytes_read: int = 0
    bytes_written: int = 0

    def add(self, other: "Cost") -> None:
        for name, value in asdict(other).items():
            setattr(self, name, getattr(self, name) + value)

    def rounded(self) -> dict[str, float]:
        return {name: round(value, 3) for name, value in asdict(self).items()}
