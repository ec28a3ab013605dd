"""The server that a study loads."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address

import httpx

from keyclip.client import Client
from keyclip.errors import KeyclipError
from keyclip.settings import Settings


@dataclass(frozen=True)
class Target:
    url: str
    api_key: str | None = None
    is_local: bool = True
    """Whether this machine's figures are the server's."""
    memory_mb: Callable[[], float] | None = None

    def client(self) -> Client:
        return Client(self.url, self.api_key)


def target_at(address: str, settings: Settings, *, allow_remote: bool) -> Target:
    url = (address if "://" in address else f"http://{address}").rstrip("/")
    if not (is_local := _is_loopback(url)) and not allow_remote:
        raise KeyclipError("not_loopback", f"{address} is not on loopback. If it is yours to load, add --allow-remote.")
    return Target(url, settings.client_key, is_local)


def _is_loopback(url: str) -> bool:
    with suppress(ValueError, httpx.InvalidURL):
        return (host := httpx.URL(url).host) == "localhost" or ip_address(host).is_loopback
    return False
