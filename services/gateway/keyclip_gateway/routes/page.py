"""The web page. The files in page/ are built from services/gateway/web."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

_BUILT = Path(__file__).parents[1] / "page"
_ASSETS = StaticFiles(directory=_BUILT / "assets")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; "
    "media-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_NO_SNIFFING = {"X-Content-Type-Options": "nosniff"}

router = APIRouter()


@router.get("/", include_in_schema=False)
async def home() -> FileResponse:
    headers = _NO_SNIFFING | {"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"}
    return FileResponse(_BUILT / "index.html", headers=headers)


@router.get("/assets/{name}", include_in_schema=False)
async def asset(name: str, request: Request) -> Response:
    response = await _ASSETS.get_response(name, request.scope)
    # What the page loads has a hash of its content in its name.
    response.headers.update(_NO_SNIFFING | {"Cache-Control": "max-age=31536000, immutable"})
    return response
