"""Finds boxes in an MP4, for the few facts that FFmpeg neither reads nor writes."""

import os
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

HEADER_BYTES = 8
_MOST_BOXES = 1000
_MOST_CONTENT_BYTES = 1 << 20


class Box(NamedTuple):
    """Its places are in bytes from the start of the file."""

    kind: bytes
    start: int
    content_start: int
    end: int


def children(file: BinaryIO, parent: Box | None = None, skipped_bytes: int = 0) -> Iterator[Box]:
    """Without a parent, those of the file. They end at the first that makes no sense."""
    start, end = (parent.content_start + skipped_bytes, parent.end) if parent else (0, file.seek(0, os.SEEK_END))
    for _ in range(_MOST_BOXES):
        file.seek(start)
        header = file.read(2 * HEADER_BYTES)
        size_bytes, header_bytes = int.from_bytes(header[:4]), HEADER_BYTES
        if size_bytes == 1:
            size_bytes, header_bytes = int.from_bytes(header[HEADER_BYTES:]), 2 * HEADER_BYTES
        if not header_bytes <= size_bytes <= end - start:
            return
        yield Box(header[4:HEADER_BYTES], start, start + header_bytes, start + size_bytes)
        start += size_bytes


def path_to(file: BinaryIO, path: bytes, parent: Box | None = None) -> list[Box]:
    """The first box of each kind in a path such as `moov/udta`. Empty if one is missing."""
    found = []
    for kind in path.split(b"/"):
        if (parent := next((box for box in children(file, parent) if box.kind == kind), None)) is None:
            return []
        found.append(parent)
    return found


def content(file: BinaryIO, path: bytes, parent: Box | None = None) -> bytes:
    """Of a small box. Empty if there is none."""
    if not (found := path_to(file, path, parent)):
        return b""
    file.seek(found[-1].content_start)
    return file.read(min(found[-1].end - found[-1].content_start, _MOST_CONTENT_BYTES))


def box_bytes(kind: bytes, payload: bytes) -> bytes:
    return (HEADER_BYTES + len(payload)).to_bytes(4) + kind + payload
