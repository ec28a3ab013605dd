"""Streams a multipart upload to the blob store, hashing it on the way. Starlette's parser would copy it twice."""

import hashlib
import time
import uuid
from contextlib import ExitStack
from dataclasses import dataclass
from typing import BinaryIO, Self

from fastapi import Request
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.concurrency import run_in_threadpool

from keyclip.errors import KeyclipError
from keyclip.job import Source, display_name
from keyclip.steps import Context
from keyclip.stores import whole_file

_MAX_FIELD_BYTES = 64 * 1024
"""For all the text fields and part headers of one request."""
_BATCH_BYTES = 1 << 20
_HOW_TO_SEND = "Send one video as the multipart field `file`, as in: curl -F file=@video.mp4"


@dataclass(frozen=True)
class Received:
    source: Source
    fields: dict[str, str]


class Upload:
    """Leaves nothing behind unless `keep` is called."""

    def __init__(self, request: Request, context: Context) -> None:
        self._request, self._blobs = request, context.blobs
        self._max_gb = context.settings.max_upload_gb
        self._staged = self._blobs.path(f"uploads/{uuid.uuid4().hex}")
        self._started_s = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._staged.unlink(missing_ok=True)

    async def receive(self) -> Received:
        kind, parameters = parse_options_header(self._request.headers.get("content-type"))
        if kind != b"multipart/form-data" or b"boundary" not in parameters:
            raise KeyclipError("not_multipart", f"The request is not a form. {_HOW_TO_SEND}")
        _check_size(int(self._request.headers.get("content-length", 0)) - _MAX_FIELD_BYTES, self._max_gb)
        with ExitStack() as writing:
            form = _Form(parameters[b"boundary"], writing.enter_context(whole_file(self._staged)), self._max_gb)
            batch = bytearray()
            async for data in self._request.stream():
                batch += data
                if len(batch) >= _BATCH_BYTES:
                    await run_in_threadpool(form.feed, bytes(batch))
                    batch.clear()
            await run_in_threadpool(form.feed, bytes(batch))
            received = form.result()
            await run_in_threadpool(writing.close)  # Syncing to the disk takes a while.
        return received

    def keep(self, source: Source) -> float:
        """Move the video to its place, and return the seconds that saving took."""
        target = self._blobs.path(source.key)
        target.parent.mkdir(exist_ok=True)
        self._staged.replace(target)
        return time.monotonic() - self._started_s


def _check_size(size_bytes: int, max_gb: float) -> None:
    if size_bytes > max_gb * 1e9:
        detail = f"The file is over the limit of {max_gb:g} GB. Split it, or raise KEYCLIP_MAX_UPLOAD_GB."
        raise KeyclipError("upload_too_large", detail)


class _Form:
    def __init__(self, boundary: bytes, file: BinaryIO, max_gb: float) -> None:
        self._boundary, self._file, self._max_gb = boundary, file, max_gb
        self._parser: MultipartParser | None = None
        self._digest = hashlib.sha256()
        self._file_name: str | None = None
        self._fields: dict[str, bytearray] = {}
        self._field: bytearray | None = None
        self._header = bytearray()
        self._disposition = b""
        self._text_bytes = 0
        self._ended = False

    def feed(self, data: bytes) -> None:
        try:
            self._parser = self._parser or MultipartParser(
                self._boundary,
                {
                    "on_header_field": self._on_header,
                    "on_header_value": self._on_header,
                    "on_header_end": self._on_header_end,
                    "on_headers_finished": self._on_part_start,
                    "on_part_data": self._on_data,
                    "on_end": lambda: setattr(self, "_ended", True),
                },
            )
            self._parser.write(data)
        except FormParserError:
            raise KeyclipError("bad_upload", f"The form is malformed. {_HOW_TO_SEND}") from None

    def result(self) -> Received:
        if not self._ended:
            raise KeyclipError("bad_upload", "The form ends early, so the video may be incomplete. Send it again.")
        if self._file_name is None:
            raise KeyclipError("no_file", f"The form has no video. {_HOW_TO_SEND}")
        fields = {name: value.decode(errors="replace").strip() for name, value in self._fields.items()}
        return Received(Source(name=display_name(self._file_name), sha256=self._digest.hexdigest()), fields)

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._header += self._text(data[start:end])

    def _on_header_end(self) -> None:
        if self._header.lower().startswith(name := b"content-disposition"):
            self._disposition = bytes(self._header[len(name) :])
        self._header.clear()

    def _on_part_start(self) -> None:
        _, parameters = parse_options_header(self._disposition)
        self._disposition = b""
        name = parameters.get(b"name", b"").decode(errors="replace")
        if name != "file" or b"filename" not in parameters:
            self._field = self._fields[name] = bytearray()
            if b"filename" in parameters or not name:
                raise KeyclipError("no_file", f"The form has a part that Keyclip does not know. {_HOW_TO_SEND}")
        elif self._file_name is not None:
            raise KeyclipError("several_files", "The form has several videos. Make a job for each.")
        else:
            # Browsers and curl write a quotation mark in a name as %22.
            self._field, self._file_name = None, parameters[b"filename"].decode(errors="replace").replace("%22", '"')

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        if self._field is not None:
            self._field += self._text(data[start:end])
            return
        part = memoryview(data)[start:end]
        self._digest.update(part)
        self._file.write(part)
        _check_size(self._file.tell(), self._max_gb)

    def _text(self, data: bytes) -> bytes:
        self._text_bytes += len(data)
        if self._text_bytes > _MAX_FIELD_BYTES:
            raise KeyclipError("bad_upload", f"The form's text fields are too long. {_HOW_TO_SEND}")
        return data
