"""Word vectors and the questions you can ask of them.

The names exported here are the library's public surface. Submodules may change.
"""

from nearword.errors import (
    DamagedModel,
    InvalidFile,
    InvalidRequest,
    MissingExtra,
    MissingPart,
    NearwordError,
    TooLarge,
    TrainingFailed,
    UnknownModel,
    UnknownWord,
    WriteRefused,
)
from nearword.model import Model, load
from nearword.version import __version__

__all__ = [
    "DamagedModel",
    "InvalidFile",
    "InvalidRequest",
    "MissingExtra",
    "MissingPart",
    "Model",
    "NearwordError",
    "TooLarge",
    "TrainingFailed",
    "UnknownModel",
    "UnknownWord",
    "WriteRefused",
    "__version__",
    "load",
]
