"""Commands on a model's files: `import`, `export`, `info`, `verify` and `rollback`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

import nearword
from nearword import DamagedModel, InvalidRequest, Model
from nearword.runtime.operation import parameters_of
from nearword_app.cli.command import Call, command
from nearword_app.cli.output import (
    print_json,
    print_lines,
    table_of,
)
from nearword_app.cli.terminal import log, printable


@command(
    nearword.import_vectors,
    nearword.Transformer.distil,
    positional=["file"],
    without=["transformer"],
    optional=["file"],
    formats=(),
)
def import_(
    call: Call,
    from_transformer: Annotated[
        str | None,
        Option(metavar="NAME", help="In place of FILE: distil a transformer, by name or folder."),
    ] = None,
) -> None:
    """Import another tool's vectors as a model."""
    if ("file" in call.arguments) == (from_transformer is not None):
        raise InvalidRequest("Give a FILE to import or --from-transformer, and not both.", "file")
    if from_transformer is None:
        _refuse_other_flags(call, nearword.import_vectors, "--from-transformer")
        model = call.run()
    else:
        _refuse_other_flags(call, nearword.Transformer.distil, "a FILE")
        with nearword.Transformer(from_transformer) as transformer:
            model = call.run(nearword.Transformer.distil, transformer)
    log.info(f"Wrote {call.typed['out']}: {len(model):,} words of {model.space.dim} dimensions.")


@command(nearword.export, positional=["model"], formats=())
def export(call: Call) -> None:
    log.info("Wrote %s.", " and ".join(map(str, call.run())))


@command(Model.info)
def info(call: Call) -> None:
    result = call.run()
    if result.methods and call.format not in ("json", "csv"):
        print_lines(result.methods.split("\n"))
        return
    call.show(result, table=table_of(["field", "value"], _flattened(asdict(result))))


@command(nearword.verify, formats=["json"])
def verify(call: Call) -> None:
    result, directory = call.run(), call.arguments["directory"]
    if call.format == "json":
        print_json(result)
    else:
        for heading, faults in [("Repaired", result.repaired), ("Damaged", result.faults)]:
            for fault in faults:
                where = " (in the previous version)" if fault.in_previous else ""
                print(printable(f"{heading}{where}: {fault.cause}."))
        if result.ok:
            kept = f"previous version {result.previous_version or 'not kept'}"
            print(f"All {result.files} files are whole. Version {result.version}; {kept}.")
    if result.ok:
        return
    if all(fault.repairable for fault in result.faults):
        remedy = "Run `nearword verify --repair` on it."
    else:
        undo = "`nearword rollback`, " if result.previous_version else ""
        remedy = f"Only an index can be rebuilt. Use {undo}a copy, or a new run with --overwrite."
    raise DamagedModel(f"{directory} is damaged: {result.faults[0].cause}. {remedy}")


@command(nearword.rollback, formats=())
def rollback(call: Call) -> None:
    model = call.run()
    print(f"Returned to version {model.version}, made at {printable(model.info().created)}.")


def _refuse_other_flags(call: Call, operation: Any, needed: str) -> None:
    """Refuse the flags that `operation` does not take, since they apply only with `needed`."""
    for name in sorted(call.arguments.keys() - parameters_of(operation).keys()):
        raise InvalidRequest(f"{name} goes with {needed} only. Leave it out.", name)


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Nested fields as rows of a dotted name and a value, without the empty ones."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif value not in (None, []):
            items = value if isinstance(value, list) else [value]
            yield (
                prefix + name,
                ", ".join(f"{i:.4g}" if type(i) is float else str(i) for i in items),
            )
