"""Keeps other sites' pages from using the server through a visitor's browser."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from keyclip.errors import KeyclipError
from keyclip_gateway.problems import problem_response


class SameSiteOnly:
    def __init__(self, app: ASGIApp, allowed_hosts: str) -> None:
        self._app = app
        self._allowed_hosts = {host.strip().lower() for host in allowed_hosts.split(",")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (problem_response(refusal) if refusal else self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> KeyclipError | None:
        host = headers.get("host", "").lower()
        # A page whose own name has been pointed at this machine passes the origin check, but not this one.
        if _without_port(host) not in self._allowed_hosts:
            return KeyclipError("wrong_host", "The server does not go by this name. Add it to KEYCLIP_ALLOWED_HOSTS.")
        if (origin := headers.get("origin")) and origin.lower().partition("://")[2] != host:
            return KeyclipError("cross_origin", "Pages of other sites may not call this server.")
        return None


def _without_port(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
