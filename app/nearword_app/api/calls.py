"""What a route needs from the service: a model, and somewhere to do slow work."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from fastapi import Request
from starlette.concurrency import run_in_threadpool

from nearword import Model

P = ParamSpec("P")
T = TypeVar("T")


def served(request: Request, name: str | None) -> Model:
    """The model to answer with. Call it once, so that a request never mixes two versions."""
    return request.app.state.models.get(name)


async def heavy(request: Request, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run `work` off the event loop."""
    return await run_in_threadpool(work, *args, **kwargs)
