"""Checking a public function's arguments against its annotations, before it does any work."""

import functools
import inspect
import numbers
import operator
import os
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain, repeat
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from nearword.runtime.errors import InvalidRequest

P = ParamSpec("P")
T = TypeVar("T")

# For each annotation, the classes that may stand for it and its name in a message.
SCALARS: dict[type, tuple[type | tuple[type, ...], str]] = {
    NoneType: (NoneType, "None"),
    bool: ((numbers.Integral, np.bool_, NoneType), "True or False"),
    int: (numbers.Integral, "an integer"),
    float: (numbers.Real, "a number"),
    str: (str, "a string"),
    os.PathLike: (os.PathLike, "a path"),
}
# Sizes and bounds, which people write as 1e6. Other integer arguments take no float.
BOUNDS = frozenset({"limit", "max_rank", "max_vocab", "memory", "period"})


def operation(function: Callable[P, T]) -> Callable[P, T]:
    """Make `function` raise `InvalidRequest` for an argument that does not fit its annotation.

    The check is as lenient as notebooks need: numpy's scalars pass for Python's, and any iterable
    but a string passes for a list. An iterator's items are not checked, as that would use them up.
    Integers pass for strings, as their digits, if the first argument has `_takes_integers` set.
    """

    @functools.wraps(function)
    def checking(*args: P.args, **kwargs: P.kwargs) -> T:
        positional, hints = _annotations(function)
        if args and getattr(args[0], "_takes_integers", False):
            wanted = chain(map(hints.get, positional), repeat(None))
            args = tuple(map(_spelled, args, wanted))  # type: ignore[assignment]
            kwargs.update({key: _spelled(value, hints.get(key)) for key, value in kwargs.items()})
        for name, value in zip(positional, args, strict=False):
            _check(name, value, hints)
        for name, value in kwargs.items():
            if name in BOUNDS and isinstance(value, float) and value.is_integer():
                kwargs[name] = value = int(value)
            _check(name, value, hints)
        return function(*args, **kwargs)

    return checking


@functools.cache
def _annotations(function: Callable[..., Any]) -> tuple[list[str], dict[str, Any]]:
    """The positional parameters' names, and every parameter's type, `Unpack`ed options included."""
    hints = get_type_hints(function)
    parameters = inspect.signature(function).parameters.values()
    for parameter in parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            (options,) = get_args(hints.pop(parameter.name))
            hints |= {name: hint | None for name, hint in get_type_hints(options).items()}
    return [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD], hints


def _spelled(value: Any, hint: Any) -> Any:
    """`value`, with the digits of each integer that stands where `hint` wants a string."""
    choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        scalars = {get_origin(choice) or choice for choice in choices} & SCALARS.keys()
        return str(value) if scalars - {NoneType} == {str} else value
    lists = list(filter(_is_list, choices))
    if not (lists and _is_listed(value)) or isinstance(value, Mapping):
        return value
    items = list(value)
    # Among fractions, an integer is a coordinate of a vector.
    if any(isinstance(item, float | np.floating) for item in items):
        return items
    inner = get_args(lists[0])
    spelled = list(map(_spelled, items, chain(inner, repeat(inner[0]))))
    unchanged = isinstance(value, Collection) and all(map(operator.is_, items, spelled))
    return value if unchanged else spelled


def _check(name: str, value: Any, hints: Mapping[str, Any]) -> None:
    if name in hints and not _fits(value, hints[name]):
        raise InvalidRequest(_complaint(name, value, hints[name]), name)


def _fits(value: Any, hint: Any) -> bool:
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if kind in SCALARS:
        return isinstance(value, SCALARS[kind][0])
    if kind in (Union, UnionType):
        return any(_fits(value, choice) for choice in inner)
    if kind is Mapping:
        return hasattr(value, "items") and all(_fits(item, inner[1]) for _, item in value.items())
    if _is_list(hint):
        return _is_listed(value) and all(_fits(item, inner[0]) for item in _items(value, kind))
    return kind is Any or isinstance(value, kind)


def _is_list(hint: Any) -> bool:
    kind = get_origin(hint)
    return isinstance(kind, type) and issubclass(kind, Iterable) and kind is not Mapping


def _is_listed(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _items(value: Any, kind: type) -> Iterable[Any]:
    """The items to check. A tuple's fields differ in type, so its reader checks them."""
    return value if isinstance(value, Collection) and kind is not tuple else ()


def _complaint(name: str, value: Any, hint: Any) -> str:
    choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    lists = [choice for choice in choices if _is_list(choice)]
    if lists and _is_listed(value):
        item_hint = get_args(lists[0])[0]
        at, item = next((at, item) for at, item in enumerate(value) if not _fits(item, item_hint))
        return _complaint(f"{name}[{at}]", item, item_hint)
    wanted = dict.fromkeys(_name_of(choice) for choice in choices if choice is not NoneType)
    given = "one string" if lists and isinstance(value, str) else _shown(value)
    return f"{name} is {given}; give {' or '.join(wanted)}."


def _name_of(hint: Any) -> str:
    kind = get_origin(hint) or hint
    if kind in SCALARS:
        return SCALARS[kind][1]
    if _is_list(hint):
        return "a list"
    if kind in (Mapping, Callable):
        return "a dict" if kind is Mapping else "a function"
    return f"a {kind.__name__.removeprefix('Loaded')}"


def _shown(value: Any) -> str:
    """The value's type, and the value itself if that fits on a line."""
    text = reprlib.repr(value)
    if value is None:
        return text
    return f"a {type(value).__name__}" if "\n" in text else f"the {type(value).__name__} {text}"
