"""Routes for axes and bias: projections, association tests, audits and debiasing."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from nearword import Model
from nearword.lifecycle import debiasing
from nearword.questions.bias.audit import Audit
from nearword.questions.bias.indirect import IndirectBias
from nearword.questions.bias.presets import Presets, presets
from nearword.questions.bias.projection import GroupedProjection, Projection
from nearword.questions.bias.weat import GroupedWeat, Weat
from nearword_app.api.route import Call, route

GENDER = {"preset": "gender"}

router = APIRouter(tags=["Axes and bias"])


@route(
    router,
    "POST /v1/bias/projection",
    Model.projection,
    {"words": ["nurse", "teacher", "doctor", "soldier"]},
    {"words": ["comedy", "sequel"], "pairs": [["good", "bad"], ["best", "worst"]]},
)
async def projection(call: Call) -> GroupedProjection | Projection:
    return await call.on("heavy")


@route(router, "POST /v1/bias/indirect", Model.indirect_bias, {"a": "wife", "b": "doctor"})
async def indirect(call: Call) -> IndirectBias:
    return await call.on("heavy")


@route(
    router,
    "POST /v1/bias/weat",
    Model.weat,
    {
        "x": ["romance", "wedding", "dance", "family", "love"],
        "y": ["war", "gun", "fight", "army"],
        "a": ["she", "her", "woman", "girl"],
        "b": ["he", "him", "man", "boy"],
    },
)
async def weat(call: Call) -> GroupedWeat | Weat:
    return await call.on("heavy")


@route(router, "POST /v1/bias/audit", Model.audit, GENDER)
async def audit(call: Call) -> Audit:
    return await call.on("heavy")


@route(router, "POST /v1/bias/debias", debiasing.debias, GENDER)
async def debias(call: Call) -> debiasing.Debiased:
    """Measure bias before and after hard debiasing. No model is changed."""
    return await call.on("heavy")


@route(router, "POST /v1/bias/report", Model.audit, GENDER, response_class=HTMLResponse)
async def report(call: Call) -> HTMLResponse:
    """The audit as the page that `nearword audit` writes, for download."""
    page = await call.on("heavy", lambda: call.run().html())
    return HTMLResponse(page, headers={"Content-Disposition": 'attachment; filename="audit.html"'})


@route(router, "GET /v1/bias/presets")
async def list_presets(call: Call) -> Presets:
    """The built-in axes, word lists and association tests."""
    return presets()
