"""The service's settings. Each also comes from the environment, as `NEARWORD_<NAME>`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from nearword import InvalidRequest
from nearword.files.hub import DEFAULT_TRANSFORMER


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return [str(item) for item in value]


CommaSeparated = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class ServiceSettings(BaseSettings):
    """The service's settings. docs/operations.md describes each."""

    model_config = SettingsConfigDict(
        env_prefix="NEARWORD_", env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    models: CommaSeparated = Field(default_factory=list)
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8000, ge=0, le=65535)
    workers: int = Field(default=1, ge=1, le=256)
    api_keys: CommaSeparated = Field(default_factory=list, repr=False)
    cors_origins: CommaSeparated = Field(default_factory=list)
    root_path: str = Field(default="", pattern=r"^[\w./~-]*$")
    max_body_bytes: int = Field(default=16 << 20, ge=1)
    max_connections: int = Field(default=4096, ge=1)
    client_seconds: float = Field(default=15, gt=0)
    request_seconds: float = Field(default=300, ge=0)
    heavy_threads: int = Field(default=2, ge=1)
    heavy_queue: int = Field(default=64, ge=0)
    reload_seconds: float = Field(default=0.5, ge=0)
    copy_models: bool = True
    shutdown_seconds: int = Field(default=60, ge=1)
    log_format: Literal["text", "json"] = "text"
    access_log: bool = True
    transformer: str = DEFAULT_TRANSFORMER
    causal_model: str | None = None

    @field_validator("root_path")
    @classmethod
    def _normalize_root_path(cls, path: str) -> str:
        return f"/{path.strip('/')}".rstrip("/")

    @field_validator("api_keys", mode="before")
    @classmethod
    def _refuse_blank_keys(cls, keys: Any) -> Any:
        # "$A,$B" with neither variable set must not leave the service open.
        if keys and not _split(keys):
            raise ValueError("it is set but holds no key")
        return keys

    @field_validator("cors_origins")
    @classmethod
    def _normalize_origins(cls, origins: list[str]) -> list[str]:
        """Write origins as browsers send them: in lower case, with no closing slash."""
        return [origin.rstrip("/").lower() for origin in origins]


def read_settings(**given: Any) -> ServiceSettings:
    """The settings from the environment, overridden by each given value that is not None."""
    try:
        return ServiceSettings(
            **{name: value for name, value in given.items() if value is not None}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        raise InvalidRequest(
            f"The setting {name} (NEARWORD_{name.upper()}) cannot be used. {problem['msg']}.", name
        ) from None
