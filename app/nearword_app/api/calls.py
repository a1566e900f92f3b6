"""What a route needs from the service: a model, and somewhere to do slow work."""

from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

from fastapi import Request

from nearword import InvalidRequest, Model
from nearword_app.api.exchange import exchange_of

P = ParamSpec("P")
T = TypeVar("T")


def served(request: Request, name: str | None) -> Model:
    """The model to answer with. Within one request, a name always gives the same version."""
    answering = exchange_of(request.scope).models
    if (
        not answering
        and request.method == "POST"
        and (queried := request.query_params.get("model"))
    ):
        if name and name != queried:
            raise InvalidRequest("The query and the body name different models. Give one.", "model")
        name = queried
    model = request.app.state.models.get(name)
    return answering.setdefault(model.name, model)


def all_served(request: Request) -> list[Model]:
    """Every model, the default one first."""
    return request.app.state.models.all()


async def heavy(request: Request, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run `work` off the event loop, or answer 503 when too much is waiting already."""
    return await request.app.state.heavy.run(request, partial(work, *args, **kwargs))


async def light(request: Request, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """`heavy` for work of a few milliseconds, which then never waits behind long jobs."""
    return await request.app.state.light.run(request, partial(work, *args, **kwargs))


async def neural(request: Request, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """`heavy` for a transformer's work, whose first call may spend a minute on a download."""
    return await request.app.state.neural.run(request, partial(work, *args, **kwargs))
