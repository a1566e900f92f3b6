"""Routes that ask whether groups of documents use words differently."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import Field

from nearword import TooLarge
from nearword.parts.kept_text import StoredText
from nearword.questions.groups.differences import Differences
from nearword.questions.groups.regression import Regression
from nearword_app.api.by_group import GroupsBody
from nearword_app.api.context import model_for
from nearword_app.api.executors import run_heavy
from nearword_app.api.fields import Word, with_examples

MAX_COVARIATES = 20
MAX_PERMUTATIONS = 100_000
MAX_GROUP_WORDS = 100
MAX_GROUP_PASSAGES = 20
MAX_SCREENED_WORDS = 10_000
MAX_SCREENED_TOKENS = 20_000_000

router = APIRouter(tags=["Groups"])


class CovariatesBody(GroupsBody):
    """The fields that a regression and a screening share."""

    on: list[Word] = Field(min_length=1, max_length=MAX_COVARIATES)
    """Metadata columns: categories, numbers or dates."""
    window: int = Field(6, ge=1, le=100)
    """How many tokens on each side of a use are its context."""
    transform: Literal["none"] | None = None
    """`none` leaves contexts untransformed. Default: a transform learnt from the kept text."""


class RegressionRequest(CovariatesBody):
    """A word, and the columns that its use may depend on."""

    model_config = with_examples({"word": "plot", "on": ["sentiment"]})

    word: Word
    """A word, a phrase, or a pattern such as `immigr*`. It need not have a vector."""
    permutations: int = Field(999, ge=0, le=MAX_PERMUTATIONS)
    """How many rearrangements each p-value is counted over."""
    k: int = Field(10, ge=1, le=MAX_GROUP_WORDS)
    """How many words to list for each group."""
    passages: int = Field(3, ge=0, le=MAX_GROUP_PASSAGES)
    """How many passages to give for each group."""


class DifferencesRequest(CovariatesBody):
    """The column to test, any others to control for, and which words to test."""

    model_config = with_examples({"on": ["sentiment"], "max_words": 20})

    min_count: int = Field(20, ge=1, lt=2**63)
    """Test only the words seen this often."""
    max_words: int = Field(10_000, ge=1, le=MAX_SCREENED_WORDS)
    """Test only this many of the commonest words."""


@router.post("/v1/regression")
async def regression(request: Request, body: RegressionRequest) -> Regression:
    """Embedding regression: whether, and how, a word's use depends on documents' metadata.

    The model must have been trained with `--keep-text` and metadata.
    """
    ask = model_for(request, body.model).regress
    return await run_heavy(request, ask, **body.with_vectors(request))


@router.post("/v1/differences")
async def differences(request: Request, body: DifferencesRequest) -> Differences:
    """Test every common word on the first column of `on`, with false discoveries controlled.

    The model must have been trained with `--keep-text` and metadata.
    """
    model = model_for(request, body.model)
    if (tokens := model.opened(StoredText).size) > MAX_SCREENED_TOKENS:
        raise TooLarge(
            f"The model keeps {tokens:,} tokens; the service screens up to "
            f"{MAX_SCREENED_TOKENS:,}. Run `nearword differences` instead.",
            "model",
            limit=MAX_SCREENED_TOKENS,
            value=tokens,
        )
    return await run_heavy(request, model.differences, **body.with_vectors(request))
