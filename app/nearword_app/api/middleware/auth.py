"""Authentication by bearer key. A route needs a key unless it is listed here."""

import hashlib
import hmac
from collections.abc import Sequence

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from nearword_app.api.context import context_of
from nearword_app.api.errors import Unauthorized, error_response

OPEN_PATHS = frozenset({"/", "/docs", "/openapi.json", "/health"})
STATIC_FILES = "/static/"


class ApiKeyMiddleware:
    """Answers 401 to a request without a valid key, unless its path is open."""

    def __init__(self, app: ASGIApp, keys: Sequence[str]) -> None:
        self.app = app
        # Digests have one length, so the comparison gives away neither a key nor its length.
        self._digests = [hashlib.sha256(key.encode()).digest() for key in keys]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or _is_open(context_of(scope).path) or self._has_key(scope):
            await self.app(scope, receive, send)
        else:
            refusal = Unauthorized("Send a valid key in the header `Authorization: Bearer KEY`.")
            await error_response(refusal)(scope, receive, send)

    def _has_key(self, scope: Scope) -> bool:
        scheme, _, key = Headers(scope=scope).get("authorization", "").partition(" ")
        digest = hashlib.sha256(key.encode("latin-1").strip()).digest()
        matches = sum(hmac.compare_digest(digest, known) for known in self._digests)
        return matches > 0 and scheme.lower() == "bearer"


def _is_open(path: str) -> bool:
    return path in OPEN_PATHS or path.startswith(STATIC_FILES)
