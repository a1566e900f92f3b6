"""The state of one request, and the models that answer it."""

from dataclasses import dataclass, field

from fastapi import Request
from starlette.types import Scope

from nearword import InvalidRequest, Model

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


def model_for(request: Request, name: str | None) -> Model:
    """The served model that a request names, or the default one.

    Within one request, a name always gives the same version.
    """
    used = context_of(request.scope).models
    if not used and request.method == "POST" and (queried := request.query_params.get("model")):
        if name and name != queried:
            raise InvalidRequest("The query and the body name different models. Give one.", "model")
        name = queried
    model = request.app.state.models.get(name)
    return used.setdefault(model.name, model)


def served_models(request: Request) -> list[Model]:
    """Every served model, the default one first."""
    return request.app.state.models.all()
