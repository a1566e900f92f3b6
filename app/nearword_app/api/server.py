"""Listening on a port and serving, in this process or in several."""

import gc
import ipaddress
import os
import socket
from collections.abc import Callable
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
        ready = partial(announce, settings, listener.getsockname()[:2], on_ready)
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
        listener.listen()
    except (OSError, TypeError) as error:
        listener.close()
        cause = getattr(error, "strerror", error)
        raise InvalidRequest(
            f"Cannot listen on {host} port {port}: {cause}. Choose another --port or --host.",
            "port",
        ) from None
    return listener


def announce(
    settings: ServiceSettings, address: tuple[str, int], on_ready: Callable[[str], object] | None
) -> None:
    """Log the address, with a warning if it is public and needs no key, and call `on_ready`."""
    host, port = address
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    if not settings.api_keys and not ipaddress.ip_address(host).is_loopback:
        log.warning(
            "Listening on %s with no key: anyone who can reach it can query the models and read "
            "their stored text. Set NEARWORD_API_KEYS.",
            host,
        )
    log.info("Serving on %s with its documentation at %s/docs", url, url)
    if on_ready:
        on_ready(url)
