"""Whether a run updates the model of `init`, and the options that an update takes from it."""

import logging
from dataclasses import fields
from pathlib import Path
from typing import Any

from nearword import InvalidRequest, Model
from nearword.runtime.errors import abridged
from nearword.text.tokenizer import VERBATIM
from nearword_trainer.planning.options import UpdateOptions
from nearword_trainer.planning.parent import Parent
from nearword_trainer.runtime.settings import Settings

INHERITED = "window", "min_count", "max_vocab", "phrases"
# These hold only for files of the kind that the model was trained on.
INHERITED_FOR_SAME_FORMAT = (
    *("text_column", "no_header", "encoding", "encoding_errors"),
    *("lemmas", "strip_markup", "dehyphenate", "unwrap"),
)
# An update counts words, so it has no epochs and the like.
UNUSED = {setting.name for setting in fields(Settings)} - {"window", "dim"}
REFUSED = "keep_text", "replicates"


def is_update(asked: UpdateOptions, options: dict[str, Any], out: Path) -> bool:
    """Whether a run with these options is an update. The model of `init` is opened in them."""
    wanted = asked.update or bool(asked.retire)
    if wanted and (options.get("init") is None or asked.update is False):
        raise InvalidRequest(
            "`update` and `retire` change a model that you have. Name it with `init`, and do not "
            "give `update=False`.",
            "init",
        )
    if options.get("init") is None or asked.update is False:
        return False
    parent = Parent.open(options["init"], freeze=False)
    options["init"], space = parent.model, parent.model.space
    if space.counts is None:
        if wanted:
            raise InvalidRequest(
                f"An update adds to a model's word counts, and {parent.model.name} has none. "
                "First train it on a corpus with `init` alone.",
                "update",
            )
        return False
    for_training = any(options.get(name) for name in (*UNUSED, *REFUSED))
    ready_made = space.tokenizer.kind == VERBATIM and not for_training
    return wanted or ready_made or out.resolve() == parent.directory


def update_options(corpus: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The options of an update: those that were given, and else the model's own."""
    for name in filter(options.get, REFUSED):
        raise InvalidRequest(
            f"`{name}` needs all of a model's text, and an update has only the latest. "
            "Leave it out, or train on all the text without `init`.",
            name,
        )
    if unused := sorted(f"`{name}`" for name in UNUSED & options.keys()):
        logging.getLogger("nearword").warning(f"An update does not use {abridged(unused)}.")
    model: Model = options["init"]
    origin = model.snapshot.manifest.origin
    first = corpus[0] if isinstance(corpus, list | tuple) and corpus else corpus
    trained_on = (origin.training or {}).get("corpus")
    same = trained_on and isinstance(first, str | Path) and _format(first) == _format(trained_on)
    names = INHERITED + (INHERITED_FOR_SAME_FORMAT if same else ())
    inherited = {name: origin.settings[name] for name in names if origin.settings.get(name)}
    return inherited | {name: value for name, value in options.items() if name not in UNUSED}


def _format(path: str | Path) -> str:
    return Path(path).suffix.lower()
