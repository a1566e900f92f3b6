"""The fields of a request, made from the library's declarations of parameters.

A field is what JSON can say of its parameter. A model becomes the name of a served one, a path is
left out, and every text, list and integer has a maximum.
"""

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from inspect import Parameter as Declared
from types import GenericAlias, NoneType
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from annotated_types import Ge, Gt, Interval, Le, Len, Lt, MaxLen, MinLen
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    create_model,
    model_validator,
)

from nearword.parts.loaded import LoadedModel
from nearword.runtime.parameters import Metavar, Name, Parameter, Served, Shape, is_list, is_union

# The maximum value or length of a parameter that declares none.
DEFAULT_LIMITS: dict[type, int] = {str: 1_000, list: 10_000, dict: 100, int: 100_000}
# These only say how to read or write the files that no route takes.
FILE_OPTIONS = {"encoding", "index", "overwrite", "repair"}

ModelName = Annotated[Name, MinLen(1)]


class Fields(BaseModel, extra="forbid", allow_inf_nan=False):
    """The base of every JSON object in a request, at any depth.

    A misspelt field is an error, since ignoring it would answer another question. Validation stops
    at the first fault of each list and object: describing a body's half a million would take
    seconds, and only one is reported.
    """

    @model_validator(mode="before")
    @classmethod
    def _keep_one_unknown_field(cls, value: Any) -> Any:
        if isinstance(value, dict) and len(value) > len(known := cls.model_fields):
            unknown = next(name for name in value if name not in known)
            return {name: value[name] for name in (*known, unknown) if name in value}
        return value


def is_offered(parameter: Parameter) -> bool:
    """Whether a request may give this parameter. Paths, files' options and functions it may not."""
    return parameter.name not in FILE_OPTIONS and _json_type(parameter.hint) is not None


def takes_model(shape: Shape) -> bool:
    """Whether a value of this shape may be a model, or a list of them."""
    own = any(issubclass(kind, LoadedModel) for kind in shape.classes)
    return own or (shape.item is not None and takes_model(shape.item))


def fields_class(
    name: str, parameters: Iterable[Parameter], examples: Sequence[dict[str, Any]] = ()
) -> type[Fields]:
    """A pydantic model with a field for each parameter, and the `examples` that /docs offers."""
    fields: dict[str, Any] = {parameter.name: _field(parameter) for parameter in parameters}
    config: Any = {"json_schema_extra": {"examples": list(examples)}} if examples else {}
    return create_model(name, __base__=Fields, __cls_kwargs__=config, **fields)


def _field(parameter: Parameter) -> tuple[Any, Any]:
    shape, default = parameter.shape, ... if parameter.required else parameter.default
    kind = _json_type(parameter.hint, nonempty=parameter.required)
    if validator := shape.mark(BeforeValidator):
        kind = Annotated[kind, validator]
    description = parameter.description + " Give a served model's name." * takes_model(shape)
    return kind, Field(default, description=description or None)


def _json_type(hint: Any, marks: Sequence[Any] = (), nonempty: bool = False) -> Any:
    """The type that pydantic checks for a declared one, or None if no request may give it.

    `marks` are those of the annotations around `hint`, the outermost first. A list that is
    required must be `nonempty`.
    """
    kind = get_origin(hint) or hint
    if kind is Annotated:
        return _json_type(hint.__origin__, [*marks, *reversed(hint.__metadata__)], nonempty)
    if is_union(hint):
        return _json_union(hint, marks, nonempty)
    if kind in (Literal, bool):
        return hint
    if kind in (int, float):
        return _bounded(kind, marks)
    if kind is str:
        return _sized(str, marks, nonempty=_first(marks[::-1], Metavar, "name") == "WORD")
    if kind is Mapping:
        key, value = get_args(hint)
        if keys := Shape.of(key).choices:
            return _json_object("".join(keys).upper() + "Fields", dict, dict.fromkeys(keys, value))
        key, value = _json_type(key), _json_type(value)
        return value and _sized(GenericAlias(dict, (key, value)), marks, nonempty)
    if is_list(hint) and kind is not tuple:
        item = _json_type(get_args(hint)[0])
        return item and _sized(GenericAlias(list, item), marks, nonempty)
    if hasattr(hint, "_fields"):  # A named tuple.
        return _json_object(hint.__name__, hint, get_type_hints(hint, include_extras=True))
    return _json_type(ModelName) if takes_model(Shape.of(hint)) else None


def _json_union(hint: Any, marks: Sequence[Any], nonempty: bool) -> Any:
    """The members of a union that a request may give. Beside a path, a string is a path too."""
    shape = Shape.of(hint)
    if takes_model(shape):
        members = [_json_type(Sequence[ModelName] if shape.item else ModelName, marks, nonempty)]
    elif os.PathLike in shape.classes:
        return None
    else:
        members = [found for each in get_args(hint) if (found := _json_type(each, marks, nonempty))]
    optional = [None] if NoneType in shape.classes else []
    return reduce(operator.or_, members + optional) if members else None


def _json_object(title: str, record: type, hints: Mapping[str, Any]) -> Any:
    """A JSON object with those fields, which reaches the library as a `record`."""
    defaults = getattr(record, "_field_defaults", {})
    parameters = [
        Parameter(name, hint, Shape.of(hint), defaults.get(name, Declared.empty), positional=False)
        for name, hint in hints.items()
    ]
    fields = fields_class(title, parameters)
    return Annotated[fields, AfterValidator(lambda given: record(**vars(given)))]


def _bounded(kind: type, marks: Sequence[Any]) -> Any:
    """A number with the library's limits and the service's maximum."""
    limits = [_first(marks, Le, "le"), _first(marks, Served, "limit")]
    most = min((n for n in limits if n is not None), default=DEFAULT_LIMITS.get(kind))
    ge, gt, lt = (_first(marks, mark, mark.__name__.lower()) for mark in (Ge, Gt, Lt))
    return Annotated[kind, Field(ge=ge, gt=gt, lt=lt, le=most)]


def _sized(hint: Any, marks: Sequence[Any], nonempty: bool) -> Any:
    """A string, list or dict with its limits on length."""
    kind = get_origin(hint) or hint
    limits = [_first(marks, MaxLen, "max_length"), _first(marks, Served, "limit")]
    most = min((n for n in limits if n is not None), default=DEFAULT_LIMITS[kind])
    least = _first(marks, MinLen, "min_length")
    least = int(nonempty) if least is None else least
    stop = None if kind is str else True
    return Annotated[hint, Field(min_length=least or None, max_length=most, fail_fast=stop)]


def _first(marks: Sequence[Any], kind: type, attribute: str) -> Any:
    """The value of the outermost mark of that class. `Len` and `Interval` are groups of marks."""
    single = (one for m in marks for one in (m if isinstance(m, Len | Interval) else [m]))
    return next((getattr(mark, attribute) for mark in single if isinstance(mark, kind)), None)
