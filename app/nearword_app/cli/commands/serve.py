from typing import Annotated

from typer import Argument, Option, Typer

from nearword.files.hub import DEFAULT_TRANSFORMER
from nearword_app.cli.options import RUN

commands = Typer()


@commands.command(rich_help_panel=RUN)
def serve(
    models: Annotated[
        list[str] | None,
        Argument(metavar="[NAME=]DIR...", help="Model directories. The first is the default."),
    ] = None,
    host: Annotated[str | None, Option(metavar="ADDRESS", help="Default 127.0.0.1.")] = None,
    port: Annotated[
        int | None, Option(metavar="N", help="Default 8000; 0 is any free one.")
    ] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Processes, sharing one copy of each model.")
    ] = None,
    root_path: Annotated[
        str | None, Option(metavar="PREFIX", help="The path under which a proxy serves this.")
    ] = None,
    log_format: Annotated[str | None, Option(metavar="FORMAT", help="text or json.")] = None,
    transformer: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help=f"A hub name or folder, for contextual vectors. Default {DEFAULT_TRANSFORMER}.",
        ),
    ] = None,
    causal_model: Annotated[
        str | None, Option(metavar="NAME", help="A hub name or folder, for the /v1/lm routes.")
    ] = None,
) -> None:
    """Answer questions over HTTP, switching to each new version of a model.

    Keys, limits and the other settings come from `NEARWORD_*` variables: see docs/operations.md.
    """
    from nearword_app.api import server
    from nearword_app.api.settings import read_settings

    settings = read_settings(
        models=models or None,
        host=host,
        port=port,
        workers=workers,
        root_path=root_path,
        log_format=log_format,
        transformer=transformer,
        causal_model=causal_model,
    )
    server.serve(settings)
