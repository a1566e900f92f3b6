from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from nearword.queries.info import Info
from nearword_app.api.calls import served
from nearword_app.api.fields import ModelName

router = APIRouter(tags=["Service"])


@dataclass(frozen=True)
class Health:
    status: Literal["ok"]


@router.get("/v1/info")
async def info(request: Request, model: ModelName = None) -> Info:
    """A model's size, algorithm, settings, version, index and optional parts."""
    return served(request, model).info()


@router.head("/health", include_in_schema=False)
@router.get("/health")
async def health() -> Health:
    """Answers once every model is loaded and checked, however busy the server is. Needs no key."""
    return Health("ok")


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> PlainTextResponse:
    """Prometheus metrics, added up over the workers."""
    return PlainTextResponse(request.app.state.metrics.exposition(), media_type=CONTENT_TYPE_LATEST)
