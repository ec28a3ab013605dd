"""Opens the gateway's port, on loopback unless keys guard it."""

import socket
from ipaddress import ip_address

from keyclip.errors import KeyclipError
from keyclip.settings import Settings


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, proto=socket.IPPROTO_TCP)[0]
        if not settings.keys and not ip_address(address[0]).is_loopback:
            raise KeyclipError("invalid_setting", f"Others could reach {host}. Set KEYCLIP_API_KEYS to listen there.")
        # With the protocol stated, asyncio turns off Nagle's algorithm, which would add 40 ms to replies.
        return socket.socket(family, kind, protocol, socket.create_server(address, family=family).detach())
    except OSError as error:
        detail = f"Port {port} on {host} is taken or cannot be used. Choose another with --port or --host."
        raise KeyclipError("unavailable", detail) from error
