"""Putting the service together."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from functools import cache

from fastapi import FastAPI
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware

from nearword import __version__
from nearword.language.causal import CausalModel
from nearword.transformer import Transformer
from nearword_app.api import routes, schema
from nearword_app.api.bodies import LimitingBodies
from nearword_app.api.errors import handle_errors
from nearword_app.api.keys import RequiringKeys
from nearword_app.api.lanes import Lane
from nearword_app.api.metrics import Metrics
from nearword_app.api.models import ServedModels
from nearword_app.api.observing import Observing
from nearword_app.api.settings import Settings
from nearword_app.discovery import modules_of

LIGHT_THREADS, LIGHT_QUEUE = 2, 1024


def create_app(settings: Settings, metrics_folder: str | None = None) -> FastAPI:
    """Loads and checks the models, so a bad one is an error here rather than at a request."""
    app = FastAPI(
        title="nearword",
        summary="Ask questions of word vectors.",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_running,
    )
    app.state.settings = settings
    app.state.metrics = Metrics(metrics_folder)
    app.state.models = ServedModels(settings.models, app.state.metrics)
    app.state.transformer = Transformer(settings.transformer)
    app.state.causal_model = CausalModel(settings.causal_model) if settings.causal_model else None
    # One flat list, which is matched more quickly than nested routers.
    for module in modules_of(routes):
        app.router.routes.extend(module.router.routes)
    app.user_middleware = _middleware(app, settings)
    handle_errors(app)
    generate = app.openapi
    app.openapi = cache(  # type: ignore[method-assign]
        lambda: schema.complete(generate(), with_keys=bool(settings.api_keys))
    )
    return app


def _middleware(app: FastAPI, settings: Settings) -> list[Middleware]:
    """The outermost first."""
    paths = {getattr(route, "path", "") for route in app.routes}
    layers = [Middleware(Observing, app.state.metrics, paths, settings)]
    if settings.cors_origins:
        cors = Middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Nearword-Model-Version", "Retry-After", "X-Request-Id"],
        )
        layers.append(cors)
    if settings.api_keys:
        layers.append(Middleware(RequiringKeys, settings.api_keys))
    return [*layers, Middleware(LimitingBodies, settings.max_body_bytes)]


@asynccontextmanager
async def _running(app: FastAPI) -> AsyncIterator[None]:
    state, settings = app.state, app.state.settings
    state.heavy = Lane("heavy", settings.heavy_threads, settings.heavy_queue, state.metrics)
    state.light = Lane("light", LIGHT_THREADS, LIGHT_QUEUE, state.metrics)
    state.neural = Lane("neural", settings.heavy_threads, settings.heavy_queue, state.metrics)
    with ExitStack() as stack:
        pretrained = filter(None, [state.transformer, state.causal_model])
        for resource in (*pretrained, state.heavy, state.light, state.neural):
            stack.enter_context(closing(resource))
        stack.enter_context(state.models.watching(settings.reload_seconds))
        yield
