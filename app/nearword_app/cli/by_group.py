"""The flags and the output that commands share when they compare groups of documents."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Option

from nearword_app.cli.terminal import log

Cluster = Annotated[
    str,
    Option(
        metavar="UNIT",
        help="What counts as independent: document, a column such as speaker, or none.",
    ),
]
Period = Annotated[
    int | None, Option(metavar="YEARS", help="Group a column of dates into periods this long.")
]
Vectors = Annotated[
    Path | None,
    Option(metavar="DIR", help="Embed the groups' uses with this larger model's vectors."),
]


def warn_of(warnings: Iterable[str]) -> None:
    for warning in warnings:
        log.warning("%s", warning)
