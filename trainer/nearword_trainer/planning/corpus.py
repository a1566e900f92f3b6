"""Planning a run on whatever a caller gives as the corpus: paths, or data in memory."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from nearword.files.in_memory import Data, as_files
from nearword.runtime.errors import abridged
from nearword.text.tokenizer import VERBATIM, Tokenizer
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
    with as_files(
        corpus, "corpus", texts=texts, text_column=reading.text_column, columns=needed
    ) as files:
        if files.from_memory:
            reading = replace(
                reading, text_column=files.text_column, document=None, encoding="utf-8"
            )
            if files.text_column is None:  # Each line is a list of tokens, so none may be joined.
                reading = replace(reading, document="line", unwrap=False, dehyphenate=False)
        named = options.get("tokenizer") or options.get("token_pattern")
        if not named and (files.holds_tokens or holds_token_lists(files.paths, reading)):
            plan = replace(plan, tokenizer=Tokenizer(VERBATIM))
        # Without their folders, since anyone who can query the model is told them.
        names = [] if files.from_memory else [Path(path).absolute().name for path in files.paths]
        yield replace(plan, paths=files.paths, reading=reading, corpus_name=abridged(names) or None)
