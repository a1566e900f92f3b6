"""`@command`: a command whose arguments and flags are those that its operation declares.

    @command(Model.analogy)
    def analogy(call: Call) -> None:
        result = call.run()
        call.show(result, remarks(result))

The function's own further parameters are flags that only the command has, in typer's notation.
"""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from nearword import InvalidRequest
from nearword.questions.figures import check_figure_path
from nearword.runtime.errors import as_flag, respelled
from nearword.runtime.operation import parameters_of, summary_of
from nearword.runtime.parameters import Parameter
from nearword.runtime.tabular import Columns
from nearword_app.cli.flags import Flag, keyword
from nearword_app.cli.inputs import Encoding, gather_texts, word_list
from nearword_app.cli.output import Format, show
from nearword_app.cli.terminal import shown_progress, spelling

Operation = Callable[..., Any]

WORDS_FILE = "A file of words: one per line, CSV or JSON. FILE#NAME picks a column or list."
TEXTS_FILE = "A file with one text on each line, or a table; - for stdin."
# The flags that a command may have beside its operation's.
OWN_FLAGS: dict[str, Any] = {
    "text_column": Annotated[
        str | None, Option(metavar="COLUMN", help="The table's column of text.")
    ],
    "encoding": Encoding,
    "out": Annotated[
        Path | None, Option(metavar="FILE", help="Also draw a figure: .svg, .png or .pdf.")
    ],
    "overwrite": Annotated[bool, Option("--overwrite", help="Replace what is already at --out.")],
    "json": Annotated[bool, Option("--json", help="Print JSON, as the HTTP route returns it.")],
    "csv": Annotated[bool, Option("--csv", help="Print CSV.")],
}


@dataclass
class Call:
    """One run of a command.

    `arguments` are the operation's that the user gave, ready for the library. `typed` has every
    value as it was typed.
    """

    operation: Operation
    arguments: dict[str, Any]
    typed: Mapping[str, Any]
    figure: Path | None

    @property
    def encoding(self) -> str:
        return self.typed.get("encoding") or "utf-8"

    @property
    def format(self) -> Format:
        return "json" if self.typed.get("json") else "csv" if self.typed.get("csv") else "text"

    def run(self, operation: Operation | None = None, /, *first: Any, **more: Any) -> Any:
        """Call the command's operation, or another, and show its progress if it reports any."""
        operation, arguments = operation or self.operation, self.arguments | more
        declared = parameters_of(operation)
        for name, parameter in list(declared.items())[len(first) :]:
            if parameter.required and name not in arguments:
                raise InvalidRequest(f"Give some {name}, or a file of them with --{name}.", name)
        if "progress" not in declared:
            return operation(*first, **arguments)
        with shown_progress() as progress:
            return operation(*first, **arguments, progress=progress)

    def show(self, result: Any, remarks: Iterable[str] = (), table: Columns | None = None) -> None:
        """Print the answer, and save its figure. `table` stands in for its own rows."""
        show(result, self.format, remarks, table)
        if self.figure is not None:
            result.figure().save(self.figure, overwrite=self.typed["overwrite"])


def command(
    *operations: Operation,
    positional: Sequence[str] | None = None,
    without: Collection[str] = (),
    optional: Collection[str] = (),
    required: Collection[str] = (),
    renamed: Mapping[str, str] = {},
    panels: Mapping[str, str] = {},
    formats: Collection[Literal["json", "csv"]] = ("json", "csv"),
    figure: bool = False,
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a function the flags of the `operations`, of which `Call.run` calls the first.

    `positional` names the arguments, by default the parameters without a default. `without` are
    left out, `optional` need not be given, and `required` must be, whatever the library allows.
    `renamed` maps a parameter to another flag, and `panels` to its heading in --help.
    """
    declared: dict[str, Parameter] = {}
    for operation in operations:
        declared |= {n: p for n, p in parameters_of(operation).items() if n not in declared}
    declared |= {
        name: replace(declared[name], default=inspect.Parameter.empty) for name in required
    }

    def decorate(body: Callable[..., None]) -> Callable[..., None]:
        own = list(inspect.signature(body).parameters.values())[1:]
        hidden = {"self", "progress", *without, *(parameter.name for parameter in own)}
        shown = {name: p for name, p in declared.items() if name not in hidden}
        first = positional
        if first is None:
            first = [name for name, p in shown.items() if p.required and name != "out"]
        flags = {
            name: Flag(
                shown[name],
                None if name in first else renamed.get(name, as_flag(name)),
                name in optional,
                panels.get(name),
            )
            for name in dict.fromkeys([*first, *shown])
        }
        spelling.known |= declared.keys()

        def spell(name: str, value: str | None) -> str | None:
            return flags[name].spelled(value) if name in flags else as_flag(name, value)

        def run(_context: typer.Context, **typed: Any) -> None:
            spelling.running = {name: flag.spelled for name, flag in flags.items()}
            call = Call(operations[0], {}, typed, typed["out"] if figure else None)
            if typed.get("json") and typed.get("csv"):
                raise InvalidRequest("Give --json or --csv, not both.")
            if call.figure is not None:  # Before the work, not after it.
                check_figure_path(call.figure, overwrite=typed["overwrite"])
            call.arguments = _arguments(flags, _context, call)
            body(call, **{parameter.name: typed[parameter.name] for parameter in own})

        offered = [f.offered(respelled(f.parameter.description, spell)) for f in flags.values()]
        offered += [keyword(p.name, p.annotation, p.default) for p in own]
        offered += _own_flags(flags, [*["out", "overwrite"] * figure, *formats], offered)
        offered.insert(0, keyword("_context", typer.Context, inspect.Parameter.empty))
        run.__name__ = body.__name__
        run.__doc__ = body.__doc__ or summary_of(operations[0]).partition("\n\n")[0]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in offered}
        run.__signature__ = inspect.Signature(offered)  # type: ignore[attr-defined]
        return run

    return decorate


def _own_flags(
    flags: Mapping[str, Flag], wanted: list[str], offered: Sequence[inspect.Parameter]
) -> list[inspect.Parameter]:
    """The flags that read the lists' files, then those that are `wanted`."""
    files = [
        keyword(
            f"{name}_file",
            Annotated[
                str | None,
                Option(
                    as_flag(name),
                    metavar="FILE",
                    help=TEXTS_FILE if flag.items == "TEXT" else WORDS_FILE,
                ),
            ],
        )
        for name, flag in flags.items()
        if flag.has_file
    ]
    if files or any(flag.items in ("WORD", "PAIR") for flag in flags.values()):
        wanted = ["encoding", *wanted]
    if any(flag.has_file and flag.items == "TEXT" for flag in flags.values()):
        wanted = ["text_column", *wanted]
    taken = {parameter.name for parameter in offered}
    return files + [
        keyword(name, OWN_FLAGS[name], False if OWN_FLAGS[name].__origin__ is bool else None)
        for name in wanted
        if name not in taken
    ]


def _arguments(flags: Mapping[str, Flag], context: typer.Context, call: Call) -> dict[str, Any]:
    """The library's arguments. What was not typed is left to the library's own default."""
    arguments = {}
    for name, flag in flags.items():
        source, typed = context.get_parameter_source(name), call.typed[name]
        if source is not None and source.name != "DEFAULT" and typed not in (None, []):
            arguments[name] = flag.read(typed, call.encoding)
        file = call.typed.get(f"{name}_file")
        if flag.has_file and flag.items == "TEXT" and (typed or file):
            arguments[name] = gather_texts(typed, file, call.typed["text_column"], call.encoding)
        elif flag.has_file and file is not None:
            arguments[name] = [*(typed or []), *word_list(file, call.encoding)]
    return arguments
