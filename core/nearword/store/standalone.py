"""Parts that need no vectors to answer, and so outlive the vectors that they were made beside."""

import logging
from dataclasses import replace

from nearword.store.draft import Draft
from nearword.store.snapshot import file_fault

STANDALONE = "standalone"

log = logging.getLogger("nearword")


def keep_standalone_parts(draft: Draft) -> None:
    """Take over each part of the replaced model whose description says that it stands alone."""
    vectors = draft.parts["vectors"].belongs_to
    for name, part in (draft.previous.parts if draft.previous else {}).items():
        if not part.meta.get(STANDALONE) or name in draft.parts:
            continue
        faults = (file_fault(draft.directory, file) for file in part.files.values())
        if fault := next(filter(None, faults), None):
            log.warning(f"The new model lacks the part {name!r}: {fault}. Train that part again.")
        else:
            draft.parts[name] = replace(part, belongs_to=vectors)
            log.info(f"Kept the part {name!r} as it was: it does not use the vectors to answer.")
