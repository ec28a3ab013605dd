"""Serves a blob, or one byte range of it, from any store."""

import io
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import BinaryIO

from fastapi import Response
from fastapi.responses import StreamingResponse

from keyclip.errors import KeyclipError
from keyclip.stores import BlobStore
from keyclip_gateway.problems import problem_response

_MEDIA_TYPES = {
    ".json": "application/json",
    ".jpg": "image/jpeg",
    ".vtt": "text/vtt; charset=utf-8",
    ".srt": "application/x-subrip; charset=utf-8",
}
_RANGE = re.compile(r"bytes=(?:([0-9]{1,18})-([0-9]{0,18})|-([0-9]{1,18}))")
_BLOCK_BYTES = 1 << 20


def file_response(blobs: BlobStore, key: str, range_header: str | None) -> Response:
    try:
        file = blobs.open(key)
    except FileNotFoundError:
        raise KeyclipError("not_found", "The file has gone from the store. Submit the video again.") from None
    size = file.seek(0, io.SEEK_END)
    headers = {"Accept-Ranges": "bytes", "X-Content-Type-Options": "nosniff", "Cache-Control": "private"}
    start, end = 0, size
    # HTTP lets a server ignore a range that it does not understand, such as a list of them.
    if asked := _RANGE.fullmatch(range_header or ""):
        first, last, tail = asked.groups()
        start = max(size - int(tail), 0) if tail else int(first)
        end = min(int(last) + 1, size) if last else size
        if start >= end:
            file.close()
            refusal = problem_response(KeyclipError("bad_range", f"The file has {size} bytes. Ask for a range in it."))
            refusal.headers["Content-Range"] = f"bytes */{size}"
            return refusal
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    headers["Content-Length"] = str(end - start)
    media_type = _MEDIA_TYPES[PurePosixPath(key).suffix]
    return StreamingResponse(_blocks(file, start, end), 206 if asked else 200, headers, media_type)


def _blocks(file: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    with file:
        file.seek(start)
        for position in range(start, end, _BLOCK_BYTES):
            yield file.read(min(_BLOCK_BYTES, end - position))
