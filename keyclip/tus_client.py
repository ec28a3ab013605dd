"""Sends a file by tus, and goes on from where the server has got to whenever the connection breaks."""

import base64
import os
import time
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

import httpx

from keyclip.errors import KeyclipError

RESUMABLE_FROM_BYTES = 32 << 20
"""Less is as quickly sent again, and takes fewer requests in a form."""
_VERSION = {"Tus-Resumable": "1.0.0"}
_BLOCK_BYTES = 1 << 20
_PASSING_FAULTS = ("unreachable", "unavailable", "wrong_offset")

Request = Callable[..., httpx.Response]
"""Takes a method, a path and httpx's arguments, and raises `KeyclipError`."""


def create_upload(request: Request, file: BinaryIO, name: str) -> str:
    """Returns its URL."""
    metadata = f"filename {base64.b64encode(name.encode()).decode()}"
    headers = _VERSION | {"Upload-Length": str(file.seek(0, os.SEEK_END)), "Upload-Metadata": metadata}
    return request("POST", "/v1/uploads", headers=headers).headers["Location"]


def send_upload(request: Request, url: str, file: BinaryIO, outage_s: float) -> None:
    """Gives up once it has got no further for `outage_s` after a fault."""
    length_bytes, arrived_bytes, stuck_since_s = file.seek(0, os.SEEK_END), 0, None
    while True:
        try:
            offset_bytes = int(request("HEAD", url, headers=_VERSION).headers["Upload-Offset"])
            if offset_bytes > arrived_bytes:
                arrived_bytes, stuck_since_s = offset_bytes, None
            file.seek(offset_bytes)
            headers = _VERSION | {
                "Upload-Offset": str(offset_bytes),
                "Content-Type": "application/offset+octet-stream",
                "Content-Length": str(length_bytes - offset_bytes),
            }
            request("PATCH", url, headers=headers, content=iter(partial(file.read, _BLOCK_BYTES), b""))
        except KeyclipError as error:
            stuck_since_s = stuck_since_s or time.monotonic()
            if error.code not in _PASSING_FAULTS or time.monotonic() - stuck_since_s > outage_s:
                raise
            time.sleep(1)
        else:
            return


def delete_upload(request: Request, url: str) -> None:
    request("DELETE", url, headers=_VERSION)
