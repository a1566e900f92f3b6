"""Planning a run on whatever a caller gives as the corpus: paths, or data in memory."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from nearword.files.finding import InMemory
from nearword.files.in_memory import Data, as_paths
from nearword.runtime.errors import abridged
from nearword.text.tokenizer import STANDARD, VERBATIM, Tokenizer
from nearword_trainer.corpus.token_lists import holds_token_lists
from nearword_trainer.planning.plan import Options, Plan, make_plan


@contextmanager
def planned_corpus(
    corpus: Data, texts: Iterable[Any] | None, options: Options, columns: Sequence[str] = ()
) -> Iterator[Plan]:
    """The run's plan, whose paths are valid within the block. `columns` are needed too.

    The options are checked first, so that a mistake in them does not use up a generator.
    """
    plan = make_plan([], options)
    reading = plan.reading
    needed = [*reading.metadata, *reading.conditions(), *columns]
    with as_paths(
        corpus, "corpus", texts=texts, text_column=reading.text_column, columns=needed
    ) as paths:
        # Without their folders, since anyone who can query the model is told them.
        name = abridged([Path(path).absolute().name for path in paths])
        if held := paths[0] if isinstance(paths[0], InMemory) else None:
            reading, name = replace(reading, text_column=held.text_column, document=None), ""
        named = options.get("tokenizer") or options.get("token_pattern")
        if not named and (held.holds_tokens if held else holds_token_lists(paths, reading)):
            plan = replace(plan, tokenizer=Tokenizer(VERBATIM))
        elif not named and plan.tokenizer.kind == STANDARD:
            logging.getLogger("nearword").info(
                "Splitting at Unicode's word boundaries, with won't as one word and king's as "
                'king; `tokenizer="words"` takes runs of letters.'
            )
        yield replace(plan, paths=paths, reading=reading, corpus_name=name or None)
