"""The explorer and the OpenAPI page. Their scripts are served from here, so both work offline."""

import base64
import hashlib
import mimetypes
import re
from functools import cache
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from starlette.staticfiles import StaticFiles

# Plotly adds two <style> elements: an empty one that it fills rule by rule, and this one.
MAP_STYLE = re.compile(rb"textContent=`(\.maplibregl[^`]*)`")

ASSETS = {"swagger-ui-bundle.js", "swagger-ui.css", "favicon-32x32.png", "plotly.min.js"}

# Windows's registry may call it text/plain, which browsers refuse to run as a module.
mimetypes.add_type("text/javascript", ".js")

router = APIRouter(include_in_schema=False)
explorer = StaticFiles(packages=[("nearword_app", "web")])
# hatch_build.py bundles plotly.js. A checkout that was never built takes it from the package.
_is_built = files("nearword_app").joinpath("bundled").is_dir()
_charts = ("nearword_app", "bundled") if _is_built else ("plotly", "package_data")
libraries = StaticFiles(packages=[("fastapi_swagger", "resources"), _charts])


@router.get("/")
async def home(request: Request) -> Response:
    return await _file(request, explorer, "index.html")


@router.get("/static/explorer/{path:path}")
async def explorer_file(request: Request, path: str) -> Response:
    return await _file(request, explorer, path)


@router.get("/static/{asset}")
async def library_file(request: Request, asset: str) -> Response:
    if asset not in ASSETS:
        raise HTTPException(404)
    return await _file(request, libraries, asset)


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


async def _file(request: Request, folder: StaticFiles, path: str) -> Response:
    response = await folder.get_response(path, request.scope)
    response.headers.update(_static_headers())
    return response


@cache
def _static_headers() -> dict[str, str]:
    """The security and caching headers of every static file."""
    plotly = Path(libraries.lookup_path("plotly.min.js")[0]).read_bytes()
    digests = (hashlib.sha256(style).digest() for style in (b"", *MAP_STYLE.findall(plotly)))
    styles = " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
    return {
        "Content-Security-Policy": (
            f"default-src 'none'; script-src 'self'; style-src 'self' {styles}; "
            # Plotly draws a heatmap's cells as an image.
            "img-src 'self' data:; connect-src 'self'; "
            "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        ),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
        # Kept, but checked at each visit, so that an upgrade never mixes old modules with new.
        "Cache-Control": "no-cache",
    }
