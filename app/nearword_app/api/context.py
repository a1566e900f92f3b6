"""The state of one request."""

from dataclasses import dataclass, field

from starlette.types import Scope

from nearword import Model

SCOPE_KEY = "nearword.context"


@dataclass(slots=True)
class RequestContext:
    """Facts about one request, gathered for its response headers, metrics and log line.

    `path` is without a proxy's prefix. `models` holds those that answered, by name.
    """

    id: str
    path: str
    status: int | None = None
    models: dict[str, Model] = field(default_factory=dict)
    had_unknown_word: bool = False

    @property
    def versions(self) -> str:
        return ", ".join([model.version for model in self.models.values()])


def context_of(scope: Scope) -> RequestContext:
    return scope[SCOPE_KEY]
