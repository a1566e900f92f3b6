"""The outermost middleware: request ids, the version header, metrics and the access log."""

import asyncio
import logging
import random
import re
import time
import traceback
from collections.abc import Collection

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nearword_app.api.context import SCOPE_KEY, RequestContext
from nearword_app.api.errors import InternalError, ShuttingDown, error_response
from nearword_app.api.settings import ServiceSettings
from nearword_app.api.telemetry import Metrics

REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")
# nginx's status for a client that left before its answer.
CLIENT_LEFT = 499

log = logging.getLogger("nearword.service")


class InstrumentationMiddleware:
    """Gives each request its context, records its outcome, and turns a crash into a 500."""

    def __init__(
        self, app: ASGIApp, metrics: Metrics, routes: Collection[str], settings: ServiceSettings
    ) -> None:
        self.app, self.metrics, self.routes = app, metrics, routes
        self.prefix, self.access_log = settings.root_path, settings.access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started = time.perf_counter()
        scope["root_path"] = self.prefix
        context = scope[SCOPE_KEY] = RequestContext(_request_id(scope), _path_without_prefix(scope))

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                context.status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", context.id.encode())]
                if context.models:
                    message["headers"].append(
                        (b"nearword-model-version", context.versions.encode())
                    )
            await send(message)

        try:
            await self.app(scope, receive, send_with_headers)
        except ClientDisconnect:
            pass
        except asyncio.CancelledError:  # uvicorn has waited `shutdown_seconds` for this request.
            if context.status is None:
                stopping = ShuttingDown("The server stopped before it could answer. Try again.")
                await error_response(stopping)(scope, receive, send_with_headers)
        except Exception as error:
            _log_failure(error, context)
            if context.status is None:
                failure = InternalError(f"nearword failed. Its log has request {context.id}.")
                await error_response(failure)(scope, receive, send_with_headers)
        finally:
            self._record(scope["method"], context, time.perf_counter() - started)

    def _record(self, method: str, context: RequestContext, seconds: float) -> None:
        route = context.path if context.path in self.routes else "other"
        status = context.status or CLIENT_LEFT
        self.metrics.requests.labels(route, status).inc()
        self.metrics.seconds.observe(route, seconds)
        if context.had_unknown_word:
            self.metrics.unknown_words.labels(route).inc()
        if self.access_log:
            fields = {
                "request_id": context.id,
                "method": method,
                "route": route,
                "status": status,
                "milliseconds": round(seconds * 1000, 2),
                "model_version": context.versions or None,
            }
            log.info("request", extra={"fields": fields})


def _request_id(scope: Scope) -> str:
    """The client's X-Request-Id if it is well formed, or else a random one."""
    for name, value in scope["headers"]:
        if name == b"x-request-id" and REQUEST_ID.fullmatch(value):
            return value.decode()
    return f"{random.getrandbits(64):016x}"


def _path_without_prefix(scope: Scope) -> str:
    """The route's own path, whether a proxy passed its prefix on or stripped it."""
    path, prefix = scope["path"], scope["root_path"]
    return path.removeprefix(prefix) if path.startswith(f"{prefix}/") else path


def _log_failure(error: Exception, context: RequestContext) -> None:
    # Without the error's own message, which may quote the user's text.
    frames = "".join(traceback.format_tb(error.__traceback__))
    fields = {"request_id": context.id}
    log.error("Unexpected %s at:\n%s", type(error).__name__, frames, extra={"fields": fields})
