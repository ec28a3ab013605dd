"""Serves a file, or one byte range of it, from any store."""

import io
import mimetypes
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import BinaryIO

from fastapi import Response
from fastapi.responses import StreamingResponse

from keyclip.errors import KeyclipError
from keyclip.export_registry import EXPORTS
from keyclip.storage.blobs import BlobStore
from keyclip_gateway.error_responses import problem_response

# Python's own table, and not the host's, so that every gateway answers alike.
_COMMON_TYPES = mimetypes.MimeTypes().types_map[True]
_EXPORT_TYPES = {suffix: name for export in EXPORTS.values() for suffix, name in export.content_types.items()}
_UNKNOWN_TYPE = "application/octet-stream"
_HEADERS = {
    "Accept-Ranges": "bytes",
    "Cache-Control": "private",
    "X-Content-Type-Options": "nosniff",
    # Files hold users' text, and must never act as a page of this server.
    "Content-Security-Policy": "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'",
}
_RANGE = re.compile(r"bytes=(?:([0-9]{1,18})-([0-9]{0,18})|-([0-9]{1,18}))")
_BLOCK_BYTES = 1 << 20


def result_response(blobs: BlobStore, key: str, range_header: str | None) -> Response:
    try:
        file = blobs.open(key)
    except FileNotFoundError:
        raise KeyclipError("not_found", "The file has gone from the store. Submit the video again.") from None
    suffix = PurePosixPath(key).suffix
    media_type = _EXPORT_TYPES.get(suffix) or _COMMON_TYPES.get(suffix, _UNKNOWN_TYPE)
    return _response(file, media_type, range_header)


def video_response(file: BinaryIO, name: str, range_header: str | None) -> Response:
    guessed = mimetypes.guess_type(f"video{PurePosixPath(name).suffix}")[0] or ""
    is_media = guessed.startswith(("video/", "audio/"))
    return _response(file, guessed if is_media else _UNKNOWN_TYPE, range_header)


def _response(file: BinaryIO, media_type: str, range_header: str | None) -> Response:
    size = file.seek(0, io.SEEK_END)
    headers = dict(_HEADERS)
    if media_type.startswith(("video/", "audio/", "image/jpeg", "image/png")):
        del headers["Content-Security-Policy"]  # A browser's own player would not load under it.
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
    return StreamingResponse(_blocks(file, start, end), 206 if asked else 200, headers, media_type)


def _blocks(file: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    with file:
        file.seek(start)
        for position in range(start, end, _BLOCK_BYTES):
            yield file.read(min(_BLOCK_BYTES, end - position))
