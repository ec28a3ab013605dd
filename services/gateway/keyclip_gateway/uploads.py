"""Streams a multipart form's videos to the blob store, hashing them on the way. Starlette's parser copies it twice."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from fastapi import Request
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.concurrency import run_in_threadpool

from keyclip.errors import KeyclipError
from keyclip.options import MOST_VIDEOS
from keyclip.schemas.job import TOO_MANY_FILES
from keyclip.storage.blobs import Writable
from keyclip.text_cleaning import excerpt
from keyclip.transcripts.cues import check_transcript_size
from keyclip.transcripts.sidecars import MOST_SIDECARS

MAX_TEXT_BYTES = 1 << 20
"""For all the text fields and part headers of one request."""
_BATCH_BYTES = 1 << 20
_MAX_NAME_LETTERS = 100
_FILE_FIELD = re.compile(r"(file|music)|(transcript|sidecar)(?:\[([0-9]{1,4})\])?")
TRANSCRIPT_PARTS = ("transcript", "sidecar")
_LIST_SEPARATORS = {"export": ",", "only": ",", "zone": "\n", "ignore": "\n"}
FILE_SCHEMA = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
HOW_TO_SEND = "Send a video as the multipart field `file`, as in: curl -F file=@video.mp4"


@dataclass(frozen=True)
class FilePart:
    field: str
    """`file` for a video, `transcript`, `sidecar` or `music`."""
    video: int | None
    """The number in `transcript[2]`."""
    file_name: str
    sha256: str = ""


@dataclass(frozen=True)
class Form:
    fields: dict[str, list[str]]
    files: list[FilePart]

    @property
    def values(self) -> dict[str, str]:
        """Of a repeated field the last counts, but lists add up."""
        return {
            name: _LIST_SEPARATORS[name].join(sent) if name in _LIST_SEPARATORS else sent[-1]
            for name, sent in self.fields.items()
        }


async def receive_form(request: Request, create_file: Callable[[FilePart], Writable], max_gb: float) -> Form:
    """`create_file` is called for each file, once the one before it is whole."""
    kind, parameters = parse_options_header(request.headers.get("content-type"))
    if kind != b"multipart/form-data" or b"boundary" not in parameters:
        raise KeyclipError("not_multipart", f"The request is not a multipart form. {HOW_TO_SEND}")
    check_size(int(request.headers.get("content-length", 0)) - MAX_TEXT_BYTES, max_gb)
    try:
        reader, batch = _FormReader(parameters[b"boundary"], create_file, max_gb), bytearray()
        async for data in request.stream():
            batch += data
            if len(batch) >= _BATCH_BYTES:
                await run_in_threadpool(reader.parser.write, bytes(batch))
                batch.clear()
        await run_in_threadpool(reader.parser.write, bytes(batch))
    except FormParserError:
        raise KeyclipError("bad_upload", f"The form is malformed. {HOW_TO_SEND}") from None
    return reader.result()


def text_too_long(culprit: str) -> KeyclipError:
    limit = f"A request's text, apart from its videos, may take {MAX_TEXT_BYTES:,} bytes"
    return KeyclipError("bad_upload", f"{limit}, and {culprit} is too long for that. Shorten it, or make several jobs.")


def check_size(size_bytes: int, max_gb: float) -> None:
    if size_bytes > max_gb * 1e9:
        detail = f"The upload is over the limit of {max_gb:g} GB. Split it, or raise KEYCLIP_MAX_UPLOAD_GB."
        raise KeyclipError("upload_too_large", detail)


class _FormReader:
    def __init__(self, boundary: bytes, create_file: Callable[[FilePart], Writable], max_gb: float) -> None:
        self._create_file, self._max_gb = create_file, max_gb
        self._files: list[tuple[FilePart, hashlib._Hash]] = []
        self._fields: dict[str, list[bytearray]] = defaultdict(list)
        self._part: bytearray | Writable = bytearray()
        self._header = bytearray()
        self._disposition = b""
        self._text_bytes = self._file_bytes = self._part_bytes = 0
        self._counts = Counter[str]()
        self._ended = False
        self.parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header,
                "on_header_value": self._on_header,
                "on_header_end": self._on_header_end,
                "on_headers_finished": self._on_part_start,
                "on_part_data": self._on_data,
                "on_end": self._on_end,
            },
        )

    def result(self) -> Form:
        if not self._ended:
            raise KeyclipError("bad_upload", "The form ends early, so the video may be incomplete. Send it again.")
        fields = {
            name: [value.decode(errors="replace").strip() for value in sent] for name, sent in self._fields.items()
        }
        return Form(fields, [replace(part, sha256=digest.hexdigest()) for part, digest in self._files])

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]
        self._count_text(end - start)

    def _on_header_end(self) -> None:
        if self._header.lower().startswith(name := b"content-disposition"):
            self._disposition = bytes(self._header[len(name) :])
        self._header.clear()

    def _on_part_start(self) -> None:
        _, parameters = parse_options_header(self._disposition)
        self._disposition = b""
        name, file_name = parameters.get(b"name", b"").decode(errors="replace"), parameters.get(b"filename")
        file_field = _FILE_FIELD.fullmatch(name)
        if file_field and file_name == b"":  # A browser's file input that was left empty.
            self._part = bytearray()
        elif file_field and file_name:
            # Browsers and curl write a quotation mark in a name as %22.
            shown, video = file_name.decode(errors="replace").replace("%22", '"'), file_field[3]
            self._start_file(FilePart(file_field[1] or file_field[2], int(video) if video else None, shown))
        elif 0 < len(name) <= _MAX_NAME_LETTERS and name != "file" and file_name is None:
            self._fields[name].append(value := bytearray())
            self._part = value
        else:
            raise KeyclipError("no_file", f"The form has a part that Keyclip does not know. {HOW_TO_SEND}")

    def _start_file(self, part: FilePart) -> None:
        self._counts[part.field] += 1
        if self._counts["music"] > 1:
            raise KeyclipError("invalid_option", "music: a job takes one file.")
        if self._counts[part.field] > MOST_VIDEOS * (MOST_SIDECARS if part.field == "sidecar" else 1):
            raise TOO_MANY_FILES.error()
        self._files.append((part, hashlib.sha256()))
        self._part, self._part_bytes = self._create_file(part), 0

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        if isinstance(self._part, bytearray):
            self._part += data[start:end]
            self._count_text(end - start)
            return
        self._file_bytes += end - start
        check_size(self._file_bytes, self._max_gb)
        self._part_bytes += end - start
        if self._files[-1][0].field in TRANSCRIPT_PARTS:
            check_transcript_size(self._part_bytes)
        self._files[-1][1].update(piece := data[start:end])
        self._part.write(piece)

    def _on_end(self) -> None:
        self._ended = True

    def _count_text(self, size_bytes: int) -> None:
        self._text_bytes += size_bytes
        if self._text_bytes > MAX_TEXT_BYTES:
            sizes = {name: sum(map(len, sent)) for name, sent in self._fields.items()}
            raise text_too_long(f"`{excerpt(max(sizes, key=sizes.__getitem__))}`" if sizes else "the form")
