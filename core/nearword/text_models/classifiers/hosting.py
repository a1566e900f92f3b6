"""Hosting a part's stored transformer in a child process, whatever its task."""

from nearword.runtime.child_process import Remote
from nearword.store.snapshot import Snapshot

ROLES = ("config", "tokenizer", "weights")


def host(snapshot: Snapshot, part: str, factory: str) -> Remote:
    """A proxy for the transformer of a part such as `tagger.names`. It starts when first asked.

    `factory` is the function in `nearword.text_models.neural` that loads it.
    """
    kind, _, name = part.partition(".")
    if not all(snapshot.has(part, role) for role in ROLES):
        raise snapshot.damaged(f"the files of the {kind} {name!r} disagree")
    paths = {role: str(snapshot.path(part, role)) for role in ROLES}
    segment_ids = bool(snapshot.meta(part).get("segment_ids"))
    return Remote(factory, paths, segment_ids, purpose=f"The {kind} {name!r}")
