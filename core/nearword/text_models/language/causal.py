"""A pretrained causal transformer, such as GPT-2, which answers from a process of its own."""

from collections.abc import Sequence
from typing import Annotated, Self

from nearword.files.hub import locate, public_name
from nearword.runtime.child_process import Remote
from nearword.runtime.operation import operation
from nearword.runtime.parameters import File
from nearword.text_models.language.interface import LanguageModel, NextToken, TokenSurprisal

PRETRAINED = "pretrained"
FACTORY = "nearword.text_models.neural.causal:CausalTransformer"


class CausalModel(LanguageModel):
    """A pretrained causal language model, such as GPT-2. It needs the `neural` extra.

    The model is loaded at the first question, in a process of its own that lasts until `close`.
    """

    @operation
    def __init__(self, name: Annotated[File, "A Hugging Face name or folder."]) -> None:
        source = locate(name)
        super().__init__(PRETRAINED, "piece", public_name(source))
        self._remote = Remote(FACTORY, source, purpose="The pretrained language model")

    def close(self) -> None:
        """Free its memory. A later question loads it again."""
        self._remote.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _score(self, texts: Sequence[str]) -> list[list[TokenSurprisal]]:
        scored = self._remote.call("score", list(texts))
        return [[TokenSurprisal(*token) for token in tokens] for tokens in scored]

    def _next(self, text: str, k: int) -> tuple[list[NextToken], float]:
        tokens, unknown = self._remote.call("next", text, k)
        return [NextToken(*token) for token in tokens], unknown

    def _generate(
        self, text: str, max_tokens: int, temperature: float, seed: int
    ) -> tuple[str, list[str]]:
        continuation, tokens = self._remote.call("generate", text, max_tokens, temperature, seed)
        return continuation, tokens
