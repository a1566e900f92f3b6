"""A handle on a pretrained encoder that runs in a child process."""

from typing import Annotated, Self

from nearword.files.hub import DEFAULT_TRANSFORMER, locate, public_name
from nearword.runtime.child_process import Remote
from nearword.runtime.operation import operation
from nearword.runtime.parameters import File, Metavar

TransformerName = Annotated[File, "A Hugging Face name or folder.", Metavar("NAME")]


class RemoteEncoder:
    """A pretrained encoder, run in a child process. `nearword.Transformer` adds the queries."""

    @operation
    def __init__(self, name: TransformerName = DEFAULT_TRANSFORMER) -> None:
        self.source = source = locate(name)
        self.name = public_name(source)
        self.remote = Remote(
            "nearword.text_models.neural.contextual:MaskedTransformer",
            source,
            purpose="The transformer",
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the model's memory. A later question loads it again."""
        self.remote.close()
