"""Routes for axes and bias: projections, association tests, audits and debiasing."""

from typing import Annotated

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import Field

from nearword import Model
from nearword.lifecycle.debiasing import Debiased, debias
from nearword.questions.bias.audit import Audit
from nearword.questions.bias.indirect import IndirectBias
from nearword.questions.bias.presets import Presets, presets
from nearword.questions.bias.projection import GroupedProjection, Projection
from nearword.questions.bias.weat import GroupedWeat, Weat
from nearword_app.api.by_group import ScoresBody
from nearword_app.api.context import model_for
from nearword_app.api.executors import run_heavy
from nearword_app.api.fields import MAX_WORD_LENGTH, Body, Fields, Word, Words, with_examples

MAX_PAIRS = 200
MAX_TESTS = 20

router = APIRouter(prefix="/v1/bias", tags=["Axes and bias"])

Pair = Annotated[list[Word], Field(min_length=2, max_length=2)]


class AxisRequest(Body):
    """The fields that define an axis."""

    pairs: Annotated[list[Pair], Field(min_length=1, max_length=MAX_PAIRS)] | None = None
    """The pairs that define the axis. A pair's first word is the positive end."""
    preset: Annotated[str, Field(max_length=MAX_WORD_LENGTH)] | None = None
    """An axis of `GET /v1/bias/presets`, instead of `pairs`. With neither, it is `gender`."""


class ProjectionRequest(AxisRequest, ScoresBody):
    """The words to project, and the axis."""

    model_config = with_examples(
        {"words": ["nurse", "teacher", "doctor", "soldier"]},
        {"words": ["comedy", "sequel"], "pairs": [["good", "bad"], ["best", "worst"]]},
    )

    words: Words


class IndirectRequest(AxisRequest):
    """Two words, and the axis."""

    model_config = with_examples({"a": "wife", "b": "doctor"})

    a: Word
    b: Word


class FourLists(Fields):
    """The target and attribute words of one association test."""

    x: Words
    """The first set of target words."""
    y: Words
    """The second set of target words, with no word of `x`."""
    a: Words
    """The first set of attribute words."""
    b: Words
    """The second set of attribute words, with no word of `a`."""


class WeatRequest(ScoresBody, FourLists):
    """The target and attribute words of the test."""

    model_config = with_examples(
        {
            "x": ["romance", "wedding", "dance", "family", "love"],
            "y": ["war", "gun", "fight", "army"],
            "a": ["she", "her", "woman", "girl"],
            "b": ["he", "him", "man", "boy"],
        }
    )


class AuditRequest(AxisRequest):
    """The axis, words and association tests of an audit."""

    model_config = with_examples({"preset": "gender"})

    words: Words | None = None
    """The words to audit. Default: the built-in occupations."""
    specific: Words | None = None
    """Words tied to one end of the axis by definition, such as aunt. Not listed as skewed."""
    tests: Annotated[dict[Word, FourLists], Field(max_length=MAX_TESTS)] | None = None
    """Association tests by name. Default: the built-in ones."""


class DebiasRequest(AxisRequest):
    """The axis to remove, and the words to measure or protect."""

    model_config = with_examples({"preset": "gender"})

    words: Words | None = None
    """The words whose direct bias is measured. Default: the built-in occupations."""
    specific: Words | None = None
    """Words tied to one end of the axis by definition, such as aunt. Not neutralised."""
    equalize: Annotated[list[Pair], Field(max_length=MAX_PAIRS)] | None = None
    """Pairs to set at equal distances from every neutral word, beside the axis's own."""


@router.post("/projection")
async def projection(request: Request, body: ProjectionRequest) -> GroupedProjection | Projection:
    """Project words on the axis that pairs define, such as she-he or rich-poor."""
    ask = model_for(request, body.model).projection
    return await run_heavy(request, ask, **body.with_vectors(request))


@router.post("/indirect")
async def indirect(request: Request, body: IndirectRequest) -> IndirectBias:
    """Indirect bias: the share of two words' similarity that is due to an axis."""
    ask = model_for(request, body.model).indirect_bias
    return await run_heavy(request, ask, **body.arguments())


@router.post("/weat")
async def weat(request: Request, body: WeatRequest) -> GroupedWeat | Weat:
    """The Word Embedding Association Test: is `x` closer to `a`, and `y` to `b`?

    The lists may differ in length.
    """
    ask = model_for(request, body.model).weat
    return await run_heavy(request, ask, **body.with_vectors(request))


@router.post("/audit")
async def audit(request: Request, body: AuditRequest) -> Audit:
    """Everything that an audit measures: the axis, direct bias against chance, and WEATs."""
    return await run_heavy(request, model_for(request, body.model).audit, **body.arguments())


@router.post("/debias", name="debias")
async def try_debiasing(request: Request, body: DebiasRequest) -> Debiased:
    """Measure bias before and after hard debiasing, as `nearword debias` does.

    No model is changed.
    """
    return await run_heavy(request, debias, model_for(request, body.model), **body.arguments())


@router.post("/report", response_class=HTMLResponse)
async def report(request: Request, body: AuditRequest) -> HTMLResponse:
    """The audit as the page that `nearword audit` writes, for download."""
    page = await run_heavy(request, _audit_page, model_for(request, body.model), body)
    return HTMLResponse(page, headers={"Content-Disposition": 'attachment; filename="audit.html"'})


@router.get("/presets")
async def list_presets() -> Presets:
    """The built-in axes, word lists and association tests."""
    return presets()


def _audit_page(model: Model, body: AuditRequest) -> str:
    return model.audit(**body.arguments()).html()
