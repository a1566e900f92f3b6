"""The service's settings. Each also comes from the environment, as `NEARWORD_<NAME>`."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Interval, MinLen

from nearword import InvalidRequest
from nearword.files.hub import DEFAULT_TRANSFORMER
from nearword.runtime.parameters import Metavar, Name, Shape


@dataclass(frozen=True)
class ServiceSettings:
    """The service's settings. docs/operations.md says more of each."""

    models: Annotated[
        Sequence[Annotated[str, Metavar("[NAME=]DIR")]],
        "Model directories. The first is the default.",
    ] = ()
    host: Annotated[str, "The address to listen on.", MinLen(1), Metavar("ADDRESS")] = "127.0.0.1"
    public: Annotated[
        bool, "Listen beyond this machine with no key: anyone can then read the kept text."
    ] = False
    port: Annotated[int, "The port. 0 takes any free one.", Interval(ge=0, le=65535)] = 8000
    workers: Annotated[
        int, "Worker processes, which share one copy of each model.", Interval(ge=1, le=256)
    ] = 1
    metadata: Annotated[
        Sequence[Annotated[str, Metavar("COLUMNS")]],
        "Serve these columns of a metadata table too. Otherwise only those named at training are.",
    ] = ()
    root_path: Annotated[
        str, "The path prefix under which a proxy serves the API.", Metavar("PREFIX")
    ] = ""
    log_format: Annotated[Literal["text", "json"], "The log's format.", Metavar("FORMAT")] = "text"
    transformer: Annotated[Name, "A Hugging Face name or folder, for contextual vectors."] = (
        DEFAULT_TRANSFORMER
    )
    causal_model: Annotated[
        Name | None, "A Hugging Face name or folder, for the /v1/lm routes."
    ] = None
    # Those with no description have no flag: they come only from the environment.
    api_keys: Sequence[str] = field(default=(), repr=False)
    allowed_hosts: Sequence[str] = ()
    published_host: str | None = None
    cors_origins: Sequence[str] = ()
    max_body_bytes: Annotated[int, Ge(1)] = 16 << 20
    max_connections: Annotated[int, Ge(1)] = 4096
    client_seconds: Annotated[float, Gt(0)] = 15
    request_seconds: Annotated[float, Ge(0)] = 300
    heavy_threads: Annotated[int, Ge(1)] = 2
    heavy_queue: Annotated[int, Ge(0)] = 64
    reload_seconds: Annotated[float, Ge(0)] = 0.5
    copy_models: bool = True
    shutdown_seconds: Annotated[int, Ge(1)] = 60
    access_log: bool = True

    __pydantic_config__ = {"allow_inf_nan": False}  # noqa: RUF012


def read_settings(**given: Any) -> ServiceSettings:
    """The settings from the environment, overridden by each given value that is not None."""
    from pydantic import TypeAdapter, ValidationError  # Or `nearword --help` would wait for it.

    values = {}
    for setting in fields(ServiceSettings):
        name, value = setting.name, given.get(setting.name)
        if value is None:
            value = os.environ.get(f"NEARWORD_{name.upper()}") or None
        if value is not None:
            values[name] = _listed(name, value) if Shape.of(setting.type).item else value
    try:
        settings = TypeAdapter(ServiceSettings).validate_python(values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise _unusable(str(problem["loc"][0]), problem["msg"]) from None
    if not re.fullmatch(r"[\w./~-]*", settings.root_path):
        raise _unusable("root_path", "Give a path such as /tools/nearword")
    return replace(
        settings,
        root_path=f"/{settings.root_path.strip('/')}".rstrip("/"),
        # As browsers send them: in lower case, with no closing slash.
        cors_origins=[origin.rstrip("/").lower() for origin in settings.cors_origins],
    )


def _listed(name: str, value: Any) -> list[str]:
    """A list's items, which in a variable are separated by commas."""
    if not isinstance(value, str):
        return [str(item) for item in value]
    items = [item.strip() for item in value.split(",") if item.strip()]
    # "$A,$B" with neither variable set must not leave the service open.
    if name == "api_keys" and value and not items:
        raise _unusable(name, "It is set but holds no key")
    return items


def _unusable(name: str, cause: str) -> InvalidRequest:
    message = f"The setting {name} (NEARWORD_{name.upper()}) cannot be used. {cause}."
    return InvalidRequest(message, name)
