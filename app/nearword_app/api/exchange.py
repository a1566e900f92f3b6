"""What the service learns about one request while answering it."""

from dataclasses import dataclass, field

from starlette.types import Scope

from nearword import Model

KEY = "nearword.exchange"


@dataclass(slots=True)
class Exchange:
    """`path` is without a proxy's prefix. `models` holds those that answered, by name."""

    id: str
    path: str
    status: int | None = None
    models: dict[str, Model] = field(default_factory=dict)
    had_unknown_word: bool = False

    @property
    def versions(self) -> str:
        return ", ".join([model.version for model in self.models.values()])


def exchange_of(scope: Scope) -> Exchange:
    return scope[KEY]
