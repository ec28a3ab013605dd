"""Which addresses a webhook may call. A user's URL must not reach what only the server can."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

import httpx

from keyclip.errors import KeyclipError
from keyclip.settings import Settings

_PUBLIC_IPV6 = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")


def is_allowed(address: IPv4Address | IPv6Address, allowed: Iterable[IPv4Network | IPv6Network] = ()) -> bool:
    if isinstance(address, IPv6Address):
        # Several kinds of IPv6 address only wrap an IPv4 one.
        translated = IPv4Address(int(address) & 0xFFFF_FFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    public = address.is_global and not address.is_multicast and (address.version == 4 or address in _PUBLIC_IPV6)
    return public or any(address in network for network in allowed)


def resolve(url: httpx.URL, settings: Settings) -> list[str]:
    """The host's addresses, if every one is allowed. Connect to these, as a second look-up could give others."""
    found = socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not all(is_allowed(ip_address(address), settings.webhook_networks) for address in addresses):
        detail = "`webhook_url` leads to a private address. Use a public one, or list it in KEYCLIP_WEBHOOK_ALLOW."
        raise KeyclipError("webhook_not_allowed", detail)
    return addresses


def check_webhook_url(text: str, settings: Settings) -> None:
    if settings.webhook_secret is None:
        raise KeyclipError("invalid_option", "This server signs no webhooks. Set KEYCLIP_WEBHOOK_SECRET on it.")
    try:
        url = httpx.URL(text)
        if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 1) < 65_536:
            raise ValueError(text)
        with suppress(OSError):  # A name that does not resolve now may do so when the job ends.
            resolve(url, settings)
    except httpx.InvalidURL, ValueError:
        raise KeyclipError("invalid_option", "webhook_url: give an http or https URL.") from None
