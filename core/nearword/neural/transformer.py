"""A pretrained encoder such as BERT, and the list of what it can be asked."""

import os
from typing import Self

from nearword.neural.distilling import distil
from nearword.neural.masks import fill_mask
from nearword.neural.remote import Remote
from nearword.neural.senses import senses
from nearword.neural.similarity import similarity
from nearword.neural.sources import DEFAULT_TRANSFORMER, locate, public_name


class Transformer:
    """`name` is a hub name or a folder. It needs the `neural` extra.

    The model is loaded at the first question, in a process of its own that lasts until `close`.
    Threads may share it. `remote` is for nearword's own modules and may change.
    """

    def __init__(self, name: str | os.PathLike[str] = DEFAULT_TRANSFORMER) -> None:
        source = locate(name)
        self.name = public_name(source)
        self.remote = Remote(
            "nearword.neural.torch_side.contextual:Contextual", source, purpose="The transformer"
        )

    def __repr__(self) -> str:
        return f"<Transformer {self.name!r}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the model's memory. A later question loads it again."""
        self.remote.close()

    similarity = similarity
    fill_mask = fill_mask
    senses = senses
    distil = distil
