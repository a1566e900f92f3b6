"""The errors that users see. A message names the cause and the remedy in a line or two.

Messages, notes and descriptions name a parameter as Python does, in backticks: `max_rank`,
`overwrite=True` or `tokenizer="unicode"`. The command and the service then spell it their own way.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

# Takes a parameter's name and any value, and gives None for a name that is no parameter.
Speller = Callable[[str, str | None], str | None]

NAMED_PARAMETER = re.compile(r"`([a-z][a-z0-9_]*)(?:=([^`]+))?`")


class NearwordError(Exception):
    """The base of every error that nearword raises on purpose.

    `param` names the argument at fault, and `details` become fields of the HTTP error.
    """

    code: ClassVar[str] = "error"

    def __init__(self, message: str, param: str | None = None, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.param = param
        self.details = details


class InvalidRequest(NearwordError, ValueError):
    """An argument or setting that cannot be used."""

    code = "invalid_request"


class TooLarge(NearwordError, ValueError):
    """A value past a stated limit."""

    code = "too_large"


class UnknownWord(NearwordError, LookupError):
    """A word outside the model's vocabulary."""

    code = "unknown_word"

    @property
    def suggestions(self) -> Sequence[str]:
        return self.details.get("suggestions", [])


class UnknownModel(NearwordError, LookupError):
    """A name or path that is not a model."""

    code = "unknown_model"


class MissingPart(NearwordError):
    """The model lacks an optional part. The message names the command that adds it."""

    code = "missing_part"


class MissingExtra(NearwordError, ImportError):
    """An optional dependency is not installed."""

    code = "missing_extra"


class InvalidFile(NearwordError, ValueError):
    """A user's file that is missing, unreadable or ambiguous."""

    code = "invalid_file"


class DamagedModel(NearwordError):
    """A model directory that is incomplete, corrupt or in a format that is too new."""

    code = "damaged_model"


class WriteRefused(NearwordError):
    """Output that exists already, is held by another writer or does not fit on the disk."""

    code = "write_refused"


class TrainingFailed(NearwordError):
    """A run that diverged or missed a required score."""

    code = "training_failed"


class ModelFailed(NearwordError):
    """A neural model's process crashed or could not answer. The next request starts it again."""

    code = "model_failed"


def spelled(error: NearwordError, spell: Speller) -> str:
    """An error's message for another face. It may begin with `param`, which needs no backticks."""
    if error.param and re.match(rf"{re.escape(error.param)}[ \[]", error.message):
        name = spell(error.param, None) or error.param
        return name + respelled(error.message.removeprefix(error.param), spell)
    return respelled(error.message, spell)


def respelled(text: str, spell: Speller) -> str:
    """The text, with each parameter that it names in backticks as `spell` writes it."""
    return NAMED_PARAMETER.sub(lambda match: spell(match[1], match[2]) or match[0], text)


def as_flag(name: str, value: str | None = None, flag: str | None = None) -> str:
    """A parameter, and any value as Python writes it, as they are typed in a shell."""
    flag = flag or ("-" if name == "k" else "--") + name.replace("_", "-")
    if value in (None, "True", "..."):
        return flag
    if value == "False":
        return f"--no-{flag.lstrip('-')}"
    bare = re.sub(r"""^["']([\w.:/=,+-]+)["']$""", r"\1", value or "")
    return f"{flag} {bare}"


def check_limit(param: str, value: int, limit: int, unit: str) -> None:
    if value > limit:
        raise TooLarge(
            f"{param} has {value:,} {unit}; the limit is {limit:,}. Send less at a time.",
            param,
            limit=limit,
            value=value,
        )


def check_choice(param: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InvalidRequest(f"{param} is {value!r}; choose one of {', '.join(choices)}.", param)


def check_at_least(param: str, value: float, least: float) -> None:
    if not value >= least:
        raise InvalidRequest(f"{param} is {value}; it must be at least {least}.", param)


def abridged(names: Sequence[str], most: int = 10) -> str:
    """Join names for a message, showing at most `most` and counting the rest."""
    shown = ", ".join(_shortened(" ".join(name.split())) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _shortened(name: str) -> str:
    """Shorten a long name in the middle, because the end of a path is the file's name."""
    return name if len(name) <= 80 else f"{name[:30]}…{name[-49:]}"
