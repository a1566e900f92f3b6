"""Word vectors and the questions you can ask of them.

The names exported here are the library's public surface. Submodules may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nearword.model import Model, load
from nearword.runtime.errors import (
    DamagedModel,
    InvalidFile,
    InvalidRequest,
    MissingExtra,
    MissingPart,
    ModelFailed,
    NearwordError,
    TooLarge,
    TrainingFailed,
    UnknownModel,
    UnknownWord,
    WriteRefused,
)
from nearword.runtime.version import __version__

if TYPE_CHECKING:
    from nearword.files.downloads import fetch
    from nearword.lifecycle.added_columns import add_columns
    from nearword.lifecycle.debiasing import debias
    from nearword.lifecycle.exporting import export
    from nearword.lifecycle.from_memory import from_gensim, from_vectors
    from nearword.lifecycle.importing import import_vectors
    from nearword.lifecycle.integrity import rollback, verify
    from nearword.questions.bias.presets import presets
    from nearword.questions.evaluation import evaluate_models
    from nearword.questions.studies.dictionaries import read_dictionary
    from nearword.questions.studies.ratings import read_ratings
    from nearword.questions.studies.trend import trend
    from nearword.text_models.language.causal import CausalModel
    from nearword.transformer import Transformer

__all__ = [
    "CausalModel",
    "DamagedModel",
    "InvalidFile",
    "InvalidRequest",
    "MissingExtra",
    "MissingPart",
    "Model",
    "ModelFailed",
    "NearwordError",
    "TooLarge",
    "TrainingFailed",
    "Transformer",
    "UnknownModel",
    "UnknownWord",
    "WriteRefused",
    "__version__",
    "add_columns",
    "debias",
    "evaluate_models",
    "export",
    "fetch",
    "from_gensim",
    "from_vectors",
    "import_vectors",
    "load",
    "presets",
    "read_dictionary",
    "read_ratings",
    "rollback",
    "trend",
    "verify",
]

_MODULES = {
    "CausalModel": "text_models.language.causal",
    "Transformer": "transformer",
    "add_columns": "lifecycle.added_columns",
    "debias": "lifecycle.debiasing",
    "evaluate_models": "questions.evaluation",
    "export": "lifecycle.exporting",
    "fetch": "files.downloads",
    "from_gensim": "lifecycle.from_memory",
    "from_vectors": "lifecycle.from_memory",
    "import_vectors": "lifecycle.importing",
    "presets": "questions.bias.presets",
    "read_dictionary": "questions.studies.dictionaries",
    "read_ratings": "questions.studies.ratings",
    "rollback": "lifecycle.integrity",
    "trend": "questions.studies.trend",
    "verify": "lifecycle.integrity",
}


def __getattr__(name: str) -> Any:
    # On first use, so that opening a model and asking one question stays quick.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
