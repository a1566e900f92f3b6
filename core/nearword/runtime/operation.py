"""`@operation`: a public function whose signature is the one declaration of its parameters.

The decorator checks arguments against that signature and lists them in `help()`. The command line
and the service read the same declaration with `parameters_of`.
"""

import dataclasses
import functools
import inspect
import os
import reprlib
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import NoneType
from typing import Annotated, Any, ParamSpec, TypeVar, get_args, get_origin, overload

import numpy as np

from nearword.runtime.environment import EXTRA_OF, require
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.parameters import Parameter, Shape, is_list, is_union
from nearword.runtime.temporary import DISK_FULL, no_room

P = ParamSpec("P")
T = TypeVar("T")

CLASS_NAMES: dict[type, str] = {
    bool: "True or False",
    int: "an integer",
    float: "a number",
    str: "a string",
    os.PathLike: "a path",
    Mapping: "a dict",
    Callable: "a function",  # type: ignore[dict-item]
}
# By the type of pydantic's error. Any other is a value of the wrong type.
LIMIT_ADVICE = {
    "greater_than_equal": "is {input}; it must be at least {ge:,}",
    "greater_than": "is {input}; it must be above {gt:,}",
    "less_than_equal": "is {input}; it must be at most {le:,}",
    "less_than": "is {input}; it must be below {lt:,}",
    "finite_number": "is {input}; give a finite number",
    "too_short": "has {actual_length:,} items; give at least {min_length:,}",
    "too_long": "has {actual_length:,} items; give at most {max_length:,}",
    "string_too_short": "is empty; give some text",
}


@overload
def operation(function: Callable[P, T], /) -> Callable[P, T]: ...
@overload
def operation(*, options: Sequence[type]) -> Callable[[Callable[P, T]], Callable[P, T]]: ...
def operation(function: Any = None, /, *, options: Sequence[type] = ()) -> Any:
    """Make `function` raise `InvalidRequest` for an argument that does not fit its declaration.

    The fields of the dataclasses in `options` are further keyword parameters. Those that the caller
    gives, and that are not None, arrive in the function's `**options`.
    """
    if function is None:
        return functools.partial(operation, options=options)
    signature = inspect.signature(function)
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    extra = [_as_keyword(field) for group in options for field in dataclasses.fields(group)]
    declared = {p.name: _declared(p) for p in own + extra}
    positional = [parameter for parameter in declared.values() if parameter.positional]
    # None stands for an option's default, unless it is a value of its own.
    optional = {p.name for p in extra if p.default is None or _takes_no_none(declared[p.name])}

    @functools.wraps(function)
    def checking(*args: Any, **kwargs: Any) -> Any:
        integers = bool(args) and getattr(args[0], "_takes_integers", False)
        given = [_checked(p, value, integers) for p, value in zip(positional, args, strict=False)]
        named = {}
        for name, value in kwargs.items():
            if name not in declared:
                raise TypeError(f"{function.__name__}() has no option called {name}")
            if value is not None or name not in optional:
                named[name] = _checked(declared[name], value, integers)
        try:
            return function(*given, *args[len(given) :], **named)
        except ModuleNotFoundError as error:
            if error.name in EXTRA_OF:
                require(error.name, "This")
            raise
        except OSError as error:
            # Whatever writes to a place that the caller chose explains its own failures.
            if error.errno in DISK_FULL:
                raise no_room(error) from error
            raise

    shown = [p.replace(annotation=_unmarked(p.annotation)) for p in own + extra]
    checking.__dict__.update(__signature__=signature.replace(parameters=shown), _declared=declared)
    checking.__doc__ = _documented(function, list(declared.values()))
    return checking


def parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    """An operation's parameters, by name and in order."""
    return function._declared  # type: ignore[attr-defined]


def summary_of(function: Callable[..., Any]) -> str:
    """What an operation's docstring says before its parameters and examples."""
    return (function.__doc__ or "").partition("\n\nArgs:")[0].partition("\n\nExample:")[0]


def _takes_no_none(parameter: Parameter) -> bool:
    return NoneType not in parameter.shape.classes


def _as_keyword(field: "dataclasses.Field[Any]") -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(field.name, kind, default=field.default, annotation=field.type)


def _declared(parameter: inspect.Parameter) -> Parameter:
    hint = Any if parameter.annotation is parameter.empty else parameter.annotation
    positional = parameter.kind is not parameter.KEYWORD_ONLY
    return Parameter(parameter.name, hint, Shape.of(hint), parameter.default, positional)


def _documented(function: Callable[..., Any], parameters: Sequence[Parameter]) -> str:
    """The function's docstring, with its parameters' descriptions before any example."""
    text, heading, example = (inspect.getdoc(function) or "").partition("\n\nExample:")
    described = [p for p in parameters if p.description]
    lines = [textwrap.indent(f"{p.name}: {p.description}", "    ") for p in described]
    return "\n".join([text, "", "Args:", *lines] if lines else [text]) + heading + example


def _unmarked(hint: Any) -> Any:
    """An annotation as `help()` shows it."""
    if get_origin(hint) is Annotated:
        return _unmarked(hint.__origin__)
    if is_union(hint):
        return functools.reduce(lambda a, b: a | b, map(_unmarked, get_args(hint)))
    return get_origin(hint)[_unmarked(get_args(hint)[0])] if is_list(hint) else hint


def _checked(parameter: Parameter, value: Any, integers: bool) -> Any:
    if value is parameter.default or object in parameter.shape.classes:
        return value
    value = _plain(value, parameter.shape, integers)
    try:
        _validator(parameter.hint)(value)
    except ValueError as error:
        raise InvalidRequest(_complaint(parameter, error), parameter.name) from None
    return value


def _plain(value: Any, shape: Shape, integers: bool) -> Any:
    """A value as notebooks give it, in the plain type that it stands for.

    numpy's scalars pass for Python's, 1e6 for an integer, and any iterable but a string for a list.
    With `integers`, as for a model of baskets, an item's number passes for its name.
    """
    if isinstance(value, np.generic):
        value = value.item()
    kind, wanted = type(value), shape.classes
    if shape.value and isinstance(value, Mapping):
        return {key: _plain(item, shape.value, integers) for key, item in value.items()}
    if isinstance(value, wanted):
        return value
    if kind is float and int in wanted and value.is_integer():
        return int(value)
    if bool in wanted and (value is None or kind is int):
        return bool(value)
    if kind is int and integers and str in wanted and float not in wanted:
        return str(value)
    if shape.item and isinstance(value, Iterable) and not isinstance(value, str | bytes):
        if isinstance(value, Mapping) and shape.item.item:
            return value  # Its values, such as weights or second words, would be lost.
        items = value.tolist() if isinstance(value, np.ndarray) else list(value)
        # Among fractions, an integer is a coordinate of a vector.
        integers = integers and not any(isinstance(item, float | np.floating) for item in items)
        return [_plain(item, shape.item, integers) for item in items]
    return value


@functools.cache
def _validator(hint: Any) -> Callable[[Any], Any]:
    from pydantic import ConfigDict, TypeAdapter  # At the first question, and not on import.

    config = ConfigDict(strict=True, arbitrary_types_allowed=True)
    return TypeAdapter(hint, config=config).validator.validate_python


def _complaint(parameter: Parameter, error: Any) -> str:
    """The message for pydantic's error. Of a union's branches, it follows the closest fit."""
    problem = max(error.errors(), key=lambda p: (len(_indices(p)), p["type"] in LIMIT_ADVICE))
    shape, value, place = parameter.shape, problem["input"], parameter.name
    for index in _indices(problem):
        shape, place = shape.item or shape, f"{place}[{index}]"
    if advice := LIMIT_ADVICE.get(problem["type"]):
        return f"{place} {advice.format(input=value, **problem.get('ctx', {}))}."
    if shape.choices and set(shape.classes) <= {NoneType}:
        choices = ", ".join(map(str, shape.choices))
        return f"{place} is {reprlib.repr(value)}; choose one of {choices}."
    classes = [kind for kind in shape.classes if kind is not NoneType]
    wanted = [CLASS_NAMES.get(k) or f"a {k.__name__.removeprefix('Loaded')}" for k in classes]
    given = "one string" if shape.item and isinstance(value, str) else _shown(value)
    return f"{place} is {given}; give {' or '.join(wanted + ['a list'] * bool(shape.item))}."


def _indices(problem: Mapping[str, Any]) -> list[int]:
    return [step for step in problem["loc"] if isinstance(step, int)]


def _shown(value: Any) -> str:
    """The value's type, and the value itself if that fits on a line."""
    text = reprlib.repr(value)
    if value is None:
        return text
    return f"a {type(value).__name__}" if "\n" in text else f"the {type(value).__name__} {text}"
