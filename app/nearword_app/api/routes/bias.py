from typing import Annotated

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field

from nearword import Model
from nearword.bias.audit import Audit, audit
from nearword.bias.indirect import IndirectBias
from nearword.bias.presets import Presets, presets
from nearword.bias.projection import Projection
from nearword.bias.weat import Weat
from nearword.lifecycle.debiasing import Debiased, debias
from nearword_app.api.calls import heavy, served
from nearword_app.api.fields import LONGEST_WORD, Body, Word, Words

MOST_PAIRS = 200
MOST_TESTS = 20

router = APIRouter(prefix="/v1/bias", tags=["Axes and bias"])

Pair = Annotated[list[Word], Field(min_length=2, max_length=2)]


class AxisRequest(Body):
    pairs: Annotated[list[Pair], Field(min_length=1, max_length=MOST_PAIRS)] | None = None
    """The pairs that define the axis. A pair's first word is the positive end."""
    preset: Annotated[str, Field(max_length=LONGEST_WORD)] | None = None
    """An axis of `GET /v1/bias/presets`, instead of `pairs`. With neither, it is `gender`."""


class ProjectionRequest(AxisRequest):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"words": ["nurse", "teacher", "doctor", "soldier"]},
                {"words": ["comedy", "sequel"], "pairs": [["good", "bad"], ["best", "worst"]]},
            ]
        }
    )

    words: Words


class IndirectRequest(AxisRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"a": "nurse", "b": "dancer"}]})

    a: Word
    b: Word


class FourLists(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    x: Words
    """The first targets."""
    y: Words
    """The second targets, with no word of `x`."""
    a: Words
    """The first attributes."""
    b: Words
    """The second attributes, with no word of `a`."""


class WeatRequest(Body, FourLists):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "x": ["romance", "wedding", "dance", "family", "love"],
                    "y": ["war", "gun", "fight", "army"],
                    "a": ["she", "her", "woman", "girl"],
                    "b": ["he", "him", "man", "boy"],
                }
            ]
        }
    )


class AuditRequest(AxisRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"preset": "gender"}]})

    words: Words | None = None
    """The words to audit. Default: the built-in occupations."""
    specific: Words | None = None
    """Words that belong to one end by their meaning, and so are not listed as most skewed."""
    tests: Annotated[dict[Word, FourLists], Field(max_length=MOST_TESTS)] | None = None
    """Association tests by name. Default: the built-in ones."""


class DebiasRequest(AxisRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"preset": "gender"}]})

    words: Words | None = None
    """The words whose direct bias is measured. Default: the built-in occupations."""
    specific: Words | None = None
    """Words that belong to one end by their meaning, and so keep the axis."""
    equalize: Annotated[list[Pair], Field(max_length=MOST_PAIRS)] | None = None
    """Pairs to set at equal distances from every neutral word, beside the axis's own."""


@router.post("/projection")
async def projection(request: Request, body: ProjectionRequest) -> Projection:
    """Where words fall on the axis that pairs define, such as she-he or rich-poor."""
    ask = served(request, body.model).projection
    return await heavy(request, ask, **body.model_dump(exclude={"model"}))


@router.post("/indirect")
async def indirect(request: Request, body: IndirectRequest) -> IndirectBias:
    """The share of two words' similarity that they owe to an axis."""
    ask = served(request, body.model).indirect_bias
    return await heavy(request, ask, **body.model_dump(exclude={"model"}))


@router.post("/weat")
async def weat(request: Request, body: WeatRequest) -> Weat:
    """Does `x` go with `a`, and `y` with `b`? The lists may differ in length."""
    ask = served(request, body.model).weat
    return await heavy(request, ask, **body.model_dump(exclude={"model"}))


@router.post("/audit", name="audit")
async def audit_findings(request: Request, body: AuditRequest) -> Audit:
    """Everything that an audit measures: the axis, direct bias against chance, and WEATs."""
    options = body.model_dump(exclude={"model"})
    return await heavy(request, audit, served(request, body.model), **options)


@router.post("/debias", name="debias")
async def try_debiasing(request: Request, body: DebiasRequest) -> Debiased:
    """What `nearword debias` would remove, and what it would only hide. No model is changed."""
    options = body.model_dump(exclude={"model"})
    return await heavy(request, debias, served(request, body.model), **options)


@router.post("/report", response_class=HTMLResponse)
async def report(request: Request, body: AuditRequest) -> HTMLResponse:
    """The audit as the page that `nearword audit` writes, for download."""
    page = await heavy(request, _audit_page, served(request, body.model), body)
    return HTMLResponse(page, headers={"Content-Disposition": 'attachment; filename="audit.html"'})


@router.get("/presets")
async def list_presets() -> Presets:
    """The built-in axes, word lists and association tests."""
    return presets()


def _audit_page(model: Model, body: AuditRequest) -> str:
    return audit(model, **body.model_dump(exclude={"model"})).html()
