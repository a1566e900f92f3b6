from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from typer import Typer

import nearword
from nearword_app.cli.options import ASK, AsCsv, AsJson, ModelDirectory
from nearword_app.cli.output import show

commands = Typer()


@commands.command(rich_help_panel=ASK)
def info(directory: ModelDirectory, as_json: AsJson = False, as_csv: AsCsv = False) -> None:
    """Show a model's size, settings, index, parts and scores."""
    result = nearword.load(directory).info()
    show(result, ["field", "value"], _flattened(asdict(result)), as_json=as_json, as_csv=as_csv)


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif value not in (None, []):
            items = value if isinstance(value, list) else [value]
            yield (
                prefix + name,
                ", ".join(f"{i:.4g}" if type(i) is float else str(i) for i in items),
            )
