from typing import Annotated

from typer import Option, Typer

from nearword import DamagedModel
from nearword_app.cli.options import RUN, AsJson, ModelDirectory
from nearword_app.cli.output import show
from nearword_app.cli.terminal import printable, shown_progress

commands = Typer()


@commands.command(rich_help_panel=RUN)
def verify(
    directory: ModelDirectory,
    repair: Annotated[
        bool,
        Option("--repair", help="Rebuild a damaged index; drop a previous version beyond repair."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check every byte of a model, and of the previous version that it keeps."""
    from nearword.lifecycle import integrity

    with shown_progress() as progress:
        result = integrity.verify(directory, repair=repair, progress=progress)
    if as_json:
        show(result, [], [], as_json=True, as_csv=False)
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


@commands.command(rich_help_panel=RUN)
def rollback(directory: ModelDirectory) -> None:
    """Return to a model's previous version. Run it again to undo that."""
    from nearword.lifecycle import integrity

    model = integrity.rollback(directory)
    print(f"Returned to version {model.version}, made at {printable(model.info().created)}.")
