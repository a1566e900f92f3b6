"""`Transformer`: a pretrained encoder such as BERT, with its queries as methods."""

from nearword.lifecycle.distilling import distil
from nearword.questions.contextual.encoder import RemoteEncoder
from nearword.questions.contextual.masks import fill_mask
from nearword.questions.contextual.senses import senses
from nearword.questions.contextual.similarity import similarity


class Transformer(RemoteEncoder):
    """A pretrained encoder such as BERT, for words in context. It needs the `neural` extra.

    The model is loaded at the first question, in a process of its own that lasts until `close`.
    Threads may share it. `remote` is for nearword's own modules and may change.
    """

    def __repr__(self) -> str:
        return f"<Transformer {self.name!r}>"

    similarity = similarity
    fill_mask = fill_mask
    senses = senses
    distil = distil
