from typing import Annotated

from typer import Argument, Typer

from nearword.files import downloads
from nearword_app.cli.options import MAKE
from nearword_app.cli.terminal import shown_progress

commands = Typer()


@commands.command(rich_help_panel=MAKE)
def fetch(name: Annotated[str, Argument(help=", ".join(downloads.DATA_SETS))]) -> None:
    """Download a public data set into NEARWORD_DATA, once, and print its path."""
    with shown_progress() as progress:
        path = downloads.fetch(name, progress=progress)
    print(path)
