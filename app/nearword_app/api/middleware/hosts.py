"""Refusing a request for a name that is not this server's, where no key protects it.

A web page can point its own name at this machine and then read the answers, which is DNS
rebinding. The browser still sends that name as the Host. An address cannot be pointed elsewhere.
"""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from ipaddress import ip_address

from starlette.types import ASGIApp, Receive, Scope, Send

from nearword_app.api.context import context_of
from nearword_app.api.errors import HostNotAllowed, error_response

LOCAL_NAMES = ("localhost", "*.localhost")
REMEMBERED_HOSTS = 64


class HostMiddleware:
    """Answers 403 unless the Host is an address, a local name or one of `names`."""

    def __init__(self, app: ASGIApp, names: Iterable[str]) -> None:
        self.app = app
        self._patterns = [_name_in(name.rpartition("//")[2]) for name in (*LOCAL_NAMES, *names)]
        self._allows = lru_cache(REMEMBERED_HOSTS)(self._is_allowed)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        hosts = (value for name, value in scope.get("headers", ()) if name == b"host")
        if all(map(self._allows, hosts)) or context_of(scope).path == "/health":
            await self.app(scope, receive, send)
        else:
            refusal = HostNotAllowed(
                "A server with no key answers only to localhost and to its address. To use "
                "another name, its operator sets NEARWORD_ALLOWED_HOSTS or NEARWORD_API_KEYS."
            )
            await error_response(refusal)(scope, receive, send)

    def _is_allowed(self, host: bytes) -> bool:
        name = _name_in(host.decode("latin-1"))
        try:
            ip_address(name)
        except ValueError:
            return any(fnmatchcase(name, pattern) for pattern in self._patterns)
        return True


def _name_in(host: str) -> str:
    """The name or address, without a port."""
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return name.lower().rstrip("./")
