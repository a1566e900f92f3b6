"""A model's `tagger.NAME` and `reader.NAME` parts: transformers that point at spans of a text."""

from nearword.parts.loaded import LoadedModel
from nearword.runtime.child_process import Remote
from nearword.runtime.errors import InvalidRequest, MissingPart, check_limit
from nearword.text_models.classifiers.hosting import host

TAGGER, READER = "tagger", "reader"
DEFAULT_NAME = "default"
EXAMPLE_ENCODERS = {
    TAGGER: "dslim/bert-base-NER",
    READER: "distilbert/distilbert-base-cased-distilled-squad",
}


def open_tagger(model: LoadedModel, name: str) -> Remote:
    labels = model.snapshot.meta(f"{TAGGER}.{name}").get("labels")
    if not (isinstance(labels, list) and all(isinstance(label, str) for label in labels)):
        raise model.snapshot.damaged(f"the tagger {name!r} is not described")
    return _open(model, TAGGER, name, "nearword.text_models.neural.tagger:WordTagger.open")


def open_reader(model: LoadedModel, name: str) -> Remote:
    return _open(model, READER, name, "nearword.text_models.neural.reader:SpanReader.open")


def choose(model: LoadedModel, kind: str, name: str | None) -> str:
    """The name of the tagger or reader that should answer: `name`, the only one, or `default`."""
    parts = (part.partition(".") for part in model.snapshot.manifest.parts)
    names = sorted(rest for first, dot, rest in parts if dot and first == kind)
    chosen = name or (names[0] if len(names) == 1 else DEFAULT_NAME)
    if chosen in names:
        return chosen
    if names and not name:
        raise InvalidRequest(
            f"The model has several {kind}s: {', '.join(names)}. Name one with `{kind}`.", kind
        )
    lack = f"no {kind} called {name!r}, only {', '.join(names)}" if names else f"no {kind}"
    raise MissingPart(
        f"The model has {lack}. Add one with "
        f"`nearword train-{kind} DIR --encoder {EXAMPLE_ENCODERS[kind]}`.",
        kind,
    )


def check_pieces(remote: Remote, param: str, texts: list[str], limit: int) -> None:
    """Refuse texts that a tagger or reader splits into more than `limit` pieces."""
    check_limit(param, remote.call("count_pieces", texts), limit, "word pieces")


def _open(model: LoadedModel, kind: str, name: str, factory: str) -> Remote:
    if not isinstance(model.snapshot.meta(f"{kind}.{name}").get("trained_on"), str):
        raise model.snapshot.damaged(f"the {kind} {name!r} is not described")
    return host(model.snapshot, f"{kind}.{name}", factory)
