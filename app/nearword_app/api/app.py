"""The FastAPI application: its shared state, routes, middleware and lifespan."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from functools import cache, partial

from fastapi import FastAPI
from fastapi.routing import APIRoute
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware

from nearword import __version__
from nearword.store.copies import PrivateCopies
from nearword.text_models.language.causal import CausalModel
from nearword.transformer import Transformer
from nearword.vectors.index.build import limited_threads
from nearword_app.api.answers import write_large_answers_in_pieces
from nearword_app.api.batching import Batcher
from nearword_app.api.errors import handle_errors
from nearword_app.api.executors import BoundedExecutor
from nearword_app.api.middleware.auth import ApiKeyMiddleware
from nearword_app.api.middleware.instrumentation import InstrumentationMiddleware
from nearword_app.api.middleware.limits import BodyLimitMiddleware
from nearword_app.api.models import ServedModels
from nearword_app.api.parameters import check_parameters_of
from nearword_app.api.routes import ROUTE_MODULES
from nearword_app.api.schema import complete_schema
from nearword_app.api.settings import ServiceSettings
from nearword_app.api.telemetry import Metrics

LIGHT_THREADS, LIGHT_QUEUE = 2, 1024


def create_app(
    settings: ServiceSettings,
    metrics_folder: str | None = None,
    copies: PrivateCopies | None = None,
) -> FastAPI:
    """Build the application.

    It loads and checks the models, so a bad one is an error here rather than at a request.
    Several workers share the folders of `metrics_folder` and `copies`.
    """
    app = FastAPI(
        title="nearword",
        summary="Ask questions of word vectors.",
        description="[Open the explorer](./) to ask them in a browser.",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_lifespan,
    )
    app.state.settings = settings
    app.state.metrics = Metrics(metrics_folder)
    copies = (copies or PrivateCopies.in_new_folder()) if settings.copy_models else None
    app.state.models = ServedModels(settings.models, app.state.metrics, copies)
    app.state.transformer = Transformer(settings.transformer)
    app.state.causal_model = CausalModel(settings.causal_model) if settings.causal_model else None
    # One flat list, which is matched more quickly than nested routers.
    for module in ROUTE_MODULES:
        app.router.routes.extend(module.router.routes)
    write_large_answers_in_pieces(app.routes)
    check_parameters_of(app.routes)
    for route in app.routes:
        if isinstance(route, APIRoute):
            route.operation_id = route.name  # A generated client's method takes this name.
    app.user_middleware = _middleware(app, settings)
    handle_errors(app)
    generate = app.openapi
    app.openapi = cache(  # type: ignore[method-assign]
        lambda: complete_schema(generate(), with_keys=bool(settings.api_keys))
    )
    return app


def _middleware(app: FastAPI, settings: ServiceSettings) -> list[Middleware]:
    """The middleware stack, outermost first."""
    paths = {getattr(route, "path", "") for route in app.routes}
    stack = [Middleware(InstrumentationMiddleware, app.state.metrics, paths, settings)]
    if settings.cors_origins:
        cors = Middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Nearword-Model-Version", "Retry-After", "X-Request-Id"],
        )
        stack.append(cors)
    if settings.api_keys:
        stack.append(Middleware(ApiKeyMiddleware, settings.api_keys))
    return [*stack, Middleware(BodyLimitMiddleware, settings.max_body_bytes)]


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    """Start the executors and the model watcher, and stop them at shutdown."""
    state, settings = app.state, app.state.settings
    executor = partial(BoundedExecutor, seconds=settings.request_seconds, metrics=state.metrics)
    state.heavy = executor("heavy", settings.heavy_threads, settings.heavy_queue)
    state.light = executor("light", LIGHT_THREADS, LIGHT_QUEUE)
    state.neural = executor("neural", settings.heavy_threads, settings.heavy_queue)
    state.batcher = Batcher()
    with ExitStack() as stack:
        stack.enter_context(limited_threads(1))  # For the searches made on the event loop.
        pretrained = filter(None, [state.transformer, state.causal_model])
        for resource in (*pretrained, state.heavy, state.light, state.neural, state.batcher):
            stack.enter_context(closing(resource))
        stack.enter_context(state.models.watching(settings.reload_seconds))
        yield
