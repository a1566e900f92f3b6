"""The FastAPI application: its shared state, routes, middleware and lifespan."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from functools import cache, partial

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from nearword.store.copies import PrivateCopies
from nearword.text_models.language.causal import CausalModel
from nearword.transformer import Transformer
from nearword.vectors.index.build import limited_threads
from nearword_app.api.batching import Batcher
from nearword_app.api.bodies import BodyReader
from nearword_app.api.errors import no_route_response
from nearword_app.api.executors import BoundedExecutor
from nearword_app.api.middleware.auth import ApiKeyMiddleware
from nearword_app.api.middleware.hosts import HostMiddleware
from nearword_app.api.middleware.instrumentation import InstrumentationMiddleware
from nearword_app.api.models import ServedModels
from nearword_app.api.query import names_of_all
from nearword_app.api.route import Route
from nearword_app.api.routes import ROUTES
from nearword_app.api.schema import openapi_schema
from nearword_app.api.settings import ServiceSettings
from nearword_app.api.tallies import Tallies
from nearword_app.api.telemetry import Metrics

LIGHT_THREADS, LIGHT_QUEUE = 2, 1024


def create_app(
    settings: ServiceSettings,
    tallies: Tallies | None = None,
    copies: PrivateCopies | None = None,
) -> FastAPI:
    """Build the application.

    It loads and checks the models, so a bad one is an error here rather than at a request.
    Several workers share `tallies` and the folder of `copies`.
    """
    app = FastAPI(docs_url=None, redoc_url=None, redirect_slashes=False, lifespan=_lifespan)
    app.state.settings = settings
    app.state.metrics = Metrics(tallies or Tallies.allocate(len(settings.models)))
    copies = (copies or PrivateCopies.in_new_folder()) if settings.copy_models else None
    app.state.models = ServedModels(settings, app.state.metrics, copies)
    app.state.transformer = Transformer(settings.transformer)
    app.state.causal_model = CausalModel(settings.causal_model) if settings.causal_model else None
    app.state.field_names = names_of_all(r.query for r in ROUTES if isinstance(r, Route))
    # One flat list, which is matched more quickly than included routers.
    app.routes.extend(ROUTES)
    app.exception_handler(HTTPException)(no_route_response)
    _add_middleware(app, settings)
    schema = cache(partial(openapi_schema, with_keys=bool(settings.api_keys)))
    app.openapi = schema  # type: ignore[method-assign]
    return app


def _add_middleware(app: FastAPI, settings: ServiceSettings) -> None:
    """Add the middleware, from the innermost to the outermost."""
    if settings.api_keys:
        app.add_middleware(ApiKeyMiddleware, settings.api_keys)
    else:
        app.add_middleware(HostMiddleware, [settings.host, *settings.allowed_hosts])
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Nearword-Model-Version", "Retry-After", "X-Request-Id"],
        )
    paths = {getattr(route, "path", "") for route in app.routes}
    app.add_middleware(InstrumentationMiddleware, app.state.metrics, paths, settings)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    """Start the executors and the model watcher, and stop them at shutdown."""
    state, settings = app.state, app.state.settings
    executor = partial(BoundedExecutor, seconds=settings.request_seconds, metrics=state.metrics)
    state.heavy = executor("heavy", settings.heavy_threads, settings.heavy_queue)
    state.light = executor("light", LIGHT_THREADS, LIGHT_QUEUE)
    state.neural = executor("neural", settings.heavy_threads, settings.heavy_queue)
    state.batcher, state.bodies = Batcher(), BodyReader(settings.max_body_bytes)
    with ExitStack() as stack:
        stack.enter_context(limited_threads(1))  # For the searches made on the event loop.
        pretrained = filter(None, [state.transformer, state.causal_model])
        pools = state.heavy, state.light, state.neural, state.batcher, state.bodies
        for resource in (*pretrained, *pools):
            stack.enter_context(closing(resource))
        stack.enter_context(state.models.watching(settings.reload_seconds))
        yield
