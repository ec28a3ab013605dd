"""Sends a large file with the Python client through a relay that cuts it three times, once by killing the gateway."""

import hashlib
import random
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import httpx

from harness.servers import Cluster
from keyclip.client import Client
from keyclip.storage.blobs import file_sha256

_CUT_SHARES = (0.2, 0.5, 0.8)
_BLOCK_BYTES = 1 << 20


class Outcome(NamedTuple):
    is_intact: bool
    cuts: int
    twice_share: float
    """Of the file, what the client sent more than once."""


class _Relay:
    def __init__(self, cluster: Cluster, size_bytes: int) -> None:
        self._cluster, self.sent_bytes, self.cuts = cluster, 0, 0
        self._cuts_at_bytes = [share * size_bytes for share in _CUT_SHARES]
        self.gateway_url, self._gateway = cluster.gateway()
        self._listener = cluster.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        _in_background(self._accept)

    def _accept(self) -> None:
        while True:
            client = self._listener.accept()[0]
            gateway = socket.create_connection(("127.0.0.1", httpx.URL(self.gateway_url).port or 0))
            _in_background(self._copy, client, gateway, True)
            _in_background(self._copy, gateway, client, False)

    def _copy(self, source: socket.socket, target: socket.socket, is_upload: bool) -> None:
        with source, suppress(OSError):
            while (data := source.recv(_BLOCK_BYTES)) and not (is_upload and self._cuts(len(data))):
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def _cuts(self, more_bytes: int) -> bool:
        self.sent_bytes += more_bytes
        if self.cuts == len(_CUT_SHARES) or self.sent_bytes < self._cuts_at_bytes[self.cuts]:
            return False
        self.cuts += 1
        if self.cuts == 2:
            killed, (self.gateway_url, self._gateway) = self._gateway, self._cluster.gateway()
            killed.kill()
        return True


def _in_background(function: Callable[..., None], *arguments: object) -> None:
    def run() -> None:
        with suppress(OSError):  # The listener has closed.
            function(*arguments)

    threading.Thread(target=run, daemon=True).start()


def run(size_mb: int, scratch: Path) -> Outcome:
    with (video := scratch / "large.mp4").open("wb") as file:
        file.writelines(random.Random(number).randbytes(10**6) for number in range(size_mb))
    with Cluster(scratch / "data") as cluster:
        relay, digest = _Relay(cluster, size_mb * 10**6), hashlib.sha256()
        with Client(relay.url) as client:
            job = client.submit(video)
        with httpx.stream("GET", f"{relay.gateway_url}/v1/jobs/{job.id}/videos/0") as stored:
            for block in stored.iter_bytes():
                digest.update(block)
    return Outcome(digest.hexdigest() == file_sha256(video), relay.cuts, relay.sent_bytes / size_mb / 10**6 - 1)
