"""Decides who a request is from, before its body is read."""

import hashlib
from contextlib import suppress
from urllib.parse import urlsplit

from redis import RedisError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from keyclip.errors import KeyclipError
from keyclip.settings import Settings, split_list
from keyclip_gateway import media_cookie
from keyclip_gateway.error_responses import problem_response

_LOOPBACK_NAMES = ["localhost", "127.0.0.1", "::1"]
# These hold no user's data.
_OPEN_PATHS = {"/", "/livez", "/readyz", "/metrics", "/docs", "/openapi.json"}


def owner_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _is_open(method: str, path: str) -> bool:
    return path in _OPEN_PATHS or path.startswith("/assets/") or (method, path) == ("GET", "/v1/session")


class Guard:
    """Puts the caller's identity in `request.state.owner`. It is empty on a server without keys."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._keys = settings.keys
        # Looking up a digest takes a time that tells nothing of the key.
        self._owners = set(map(owner_of, self._keys))
        self._hosts = split_list(settings.allowed_hosts.lower())
        if self._hosts or not self._owners:
            self._hosts += _LOOPBACK_NAMES

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not _is_open(scope["method"], scope["path"]):
            try:
                scope.setdefault("state", {})["owner"] = await self._owner(Request(scope))
            except KeyclipError as refusal:
                return await problem_response(refusal)(scope, receive, send)
        return await self._app(scope, receive, send)

    async def _owner(self, request: Request) -> str:
        headers = request.headers
        host = headers.get("host", "").lower()
        # A page whose own name has been pointed at this machine passes the origin check, but not this one.
        if self._hosts and _without_port(host) not in self._hosts:
            raise KeyclipError("wrong_host", "The server does not go by this name. Add it to KEYCLIP_ALLOWED_HOSTS.")
        if self._owners:
            owner = owner_of(await self._key(request))
            if owner not in self._owners:
                raise KeyclipError("unauthorized", "Send a valid API key in the header `Authorization: Bearer KEY`.")
            return owner
        if (origin := headers.get("origin")) and origin.lower().partition("://")[2] != host:
            raise KeyclipError("cross_origin", "Pages of other sites may not call this server.")
        return ""

    async def _key(self, request: Request) -> str:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        key = token.strip() if scheme.lower() == "bearer" else request.headers.get("x-api-key", "")
        if not key and (job_id := media_cookie.opened_job_id(request.method, request.scope["path"])):
            return await self._cookie_key(request, job_id)
        return key

    async def _cookie_key(self, request: Request, job_id: str) -> str:
        """A browser sends the cookies of all its keys. The one that made the job counts."""
        keys = {owner_of(key): key for key in media_cookie.signers(request.cookies, self._keys)}
        if len(keys) > 1:
            with suppress(RedisError):  # The route meets this too, and reports it.
                job = await run_in_threadpool(request.app.state.job_access.dispatcher.jobs.get, job_id)
                if job and job.state.owner in keys:
                    return keys[job.state.owner]
        return next(iter(keys.values()), "")


def _without_port(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
