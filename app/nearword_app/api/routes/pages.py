"""The OpenAPI page. Its scripts are served from here, so it works with no network."""

from importlib.resources import files
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

router = APIRouter(include_in_schema=False)
Asset = Literal["swagger-ui-bundle.js", "swagger-ui.css", "favicon-32x32.png"]


@router.get("/")
async def home() -> RedirectResponse:
    return RedirectResponse("docs")


@router.get("/docs")
async def docs(request: Request) -> HTMLResponse:
    root = request.scope["root_path"]
    return get_swagger_ui_html(
        title="nearword",
        openapi_url=f"{root}/openapi.json",
        swagger_js_url=f"{root}/static/swagger-ui-bundle.js",
        swagger_css_url=f"{root}/static/swagger-ui.css",
        swagger_favicon_url=f"{root}/static/favicon-32x32.png",
        swagger_ui_parameters={"displayRequestDuration": True, "validatorUrl": None},
    )


@router.get("/static/{asset}")
async def static(asset: Asset) -> FileResponse:
    path = files("fastapi_swagger.resources") / asset
    return FileResponse(str(path), headers={"Cache-Control": "max-age=86400"})
