"""Listening on a port and serving, in this process or in several."""

import gc
import ipaddress
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from nearword import InvalidRequest, MissingExtra
from nearword.runtime.child_process import NEURAL_MODULES
from nearword.runtime.environment import require
from nearword.store.copies import PrivateCopies
from nearword_app.api.app import create_app
from nearword_app.api.settings import ServiceSettings
from nearword_app.api.telemetry import log, start_logging
from nearword_app.api.workers import run_worker, supervise


def serve(settings: ServiceSettings, on_ready: Callable[[str], object] | None = None) -> None:
    """Serve until SIGTERM or Ctrl-C. `on_ready` gets the address once requests are answered."""
    with listen(settings) as listener:
        ready = partial(announce, listener.getsockname()[:2], on_ready)
        copies = PrivateCopies.in_new_folder() if settings.copy_models else None
        # With several workers too, so that a bad model or setting is one error and not one each.
        app = create_app(settings, copies=copies)
        start_logging(settings.log_format)
        if settings.causal_model:
            try:
                for module in NEURAL_MODULES:
                    require(module, "--causal-model")
            except MissingExtra as error:
                log.warning("%s", error.message)
        if settings.workers == 1:
            run_worker(app, listener, ready)
        else:
            del app
            gc.collect()  # The app has cycles, and would keep this version's files mapped.
            supervise(settings, listener, copies, ready)


def listen(settings: ServiceSettings) -> socket.socket:
    """A socket that listens on the configured host and port."""
    host, port = settings.host.strip("[]"), settings.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # With the protocol named, asyncio turns off Nagle's 40 ms delay on each connection.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        listener.bind((host, port))
        check_exposure(settings, listener.getsockname()[0])
        listener.listen()
    except InvalidRequest:
        listener.close()
        raise
    except (OSError, TypeError) as error:
        listener.close()
        cause = getattr(error, "strerror", error)
        raise InvalidRequest(
            f"Cannot listen on {host} port {port}: {cause}. Choose another --port or --host.",
            "port",
        ) from None
    return listener


def check_exposure(settings: ServiceSettings, address: str) -> None:
    """Refuse to be reached from other machines with no key, unless that was asked for.

    A container listens on all its addresses, so there it is `published_host` that counts.
    """
    reached_at = (settings.published_host or address).strip("[]")
    with suppress(ValueError):
        if ipaddress.ip_address(reached_at).is_loopback:
            return
    if not (settings.api_keys or settings.public):
        raise InvalidRequest(
            f"With no key, anyone who can reach {reached_at} could query the models and read their "
            "kept text. Set NEARWORD_API_KEYS or, if that is what you want, `public=True` "
            "(NEARWORD_PUBLIC=true).",
            "host",
        )


def announce(address: tuple[str, int], on_ready: Callable[[str], object] | None) -> None:
    """Log the address, and call `on_ready`."""
    host, port = address
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log.info("Serving on %s with its documentation at %s/docs", url, url)
    if on_ready:
        on_ready(url)
