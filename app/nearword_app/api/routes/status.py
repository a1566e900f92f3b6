"""Routes that describe the service: a model's details, health and metrics."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from nearword import Model
from nearword.questions.words.info import Info
from nearword_app.api.route import Call, route

router = APIRouter(tags=["Service"])


@dataclass(frozen=True)
class Health:
    """The answer of a server that is ready."""

    status: Literal["ok"]


@route(router, "GET /v1/info", Model.info)
async def info(call: Call) -> Info:
    return call.run()


@router.head("/health", include_in_schema=False)
@router.get("/health", operation_id="health")
async def health() -> Health:
    """Health check, which needs no key.

    It answers once every model is loaded and checked, however busy the server is.
    """
    return Health("ok")


@router.get("/metrics", operation_id="metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> PlainTextResponse:
    """Prometheus metrics, added up over the workers."""
    return PlainTextResponse(request.app.state.metrics.exposition(), media_type=CONTENT_TYPE_LATEST)
