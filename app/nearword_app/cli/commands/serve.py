"""The `serve` command, which starts the service."""

from typing import Any

from nearword.runtime.operation import operation, parameters_of
from nearword_app.api.settings import ServiceSettings, read_settings
from nearword_app.cli.command import Call, command


@operation(options=[ServiceSettings])
def _serve(**given: Any) -> None:
    from nearword_app.api import server

    server.serve(read_settings(**given))


@command(
    _serve,
    positional=["models"],
    without=[name for name, setting in parameters_of(_serve).items() if not setting.description],
    formats=(),
)
def serve(call: Call) -> None:
    """Serve the HTTP API and the explorer, reloading a model when it changes.

    Keys, limits and the other settings come from `NEARWORD_*` variables: see docs/operations.md.
    """
    call.run()
