"""/v1/session: lets a browser load a key's video and pictures."""

import time
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from keyclip_gateway import media_cookie
from keyclip_gateway.auth import owner_of
from keyclip_gateway.job_access import AllJobs

router = APIRouter(prefix="/v1/session", tags=["session"])

Slot = Annotated[str | None, Query(pattern="^[0-9a-z]{1,32}$", description="Keeps several keys' cookies apart.")]


class Session(BaseModel):
    key_required: bool


@router.get("")
async def get_session(jobs: AllJobs) -> Session:
    """Whether this server wants an API key. This call needs none."""
    return Session(key_required=bool(jobs.dispatcher.settings.keys))


@router.post("", status_code=204)
async def open_session(request: Request, response: Response, jobs: AllJobs, slot: Slot = None) -> None:
    """Set a cookie that stands in for the API key when reading a job's files and videos, for 12 hours."""
    for key in jobs.dispatcher.settings.keys:
        if owner_of(key) == request.state.owner:
            response.set_cookie(
                media_cookie.name(slot),
                media_cookie.token(key, int(time.time()) + media_cookie.LIFETIME_S),
                path=media_cookie.PATH,
                # Behind a proxy that ends TLS, only the browser's own word tells the scheme.
                secure=request.headers.get("origin", str(request.url)).startswith("https:"),
                httponly=True,
                samesite="strict",
            )


@router.delete("", status_code=204)
async def close_session(response: Response, slot: Slot = None) -> None:
    """Remove the cookie."""
    response.delete_cookie(media_cookie.name(slot), path=media_cookie.PATH, httponly=True, samesite="strict")
