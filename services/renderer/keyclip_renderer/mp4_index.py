"""Changes what FFmpeg's muxer offers no way to set, in the index at the front of a finished MP4."""

import struct
from typing import BinaryIO

from keyclip.media.mp4_boxes import HEADER_BYTES, Box, box_bytes, children, content, path_to
from keyclip.media.video_info import Projection

_ENABLED_FLAG = 1
_VERSION_AND_FLAGS = bytes(4)
_BEFORE_SAMPLE_ENTRIES_BYTES = 8


def turn_subtitles_off(file: BinaryIO) -> None:
    """Until the viewer picks them. The muxer turns the first track of each kind on."""
    for track in _tracks(file, b"sbtl"):
        flags_at = path_to(file, b"tkhd", track)[0].content_start + 3
        file.seek(flags_at)
        flags = file.read(1)[0] & ~_ENABLED_FLAG
        file.seek(flags_at)
        file.write(bytes([flags]))


def add_projection(file: BinaryIO, projection: Projection) -> None:
    """As Google's Spherical Video V2 has it. The boxes take their room from the free space behind the index."""
    (index,), track = path_to(file, b"moov"), _tracks(file, b"vide")[0]
    to_entries = path_to(file, b"mdia/minf/stbl/stsd", track)
    entry = next(children(file, to_entries[-1], _BEFORE_SAMPLE_ENTRIES_BYTES))
    free, added = next(box for box in children(file) if box.start == index.end), _projection_boxes(projection)
    file.seek(entry.end)
    rest = file.read(index.end - entry.end)
    file.seek(entry.end)
    file.write(added + rest + box_bytes(b"free", bytes(free.end - free.start - len(added) - HEADER_BYTES)))
    for box in (index, track, *to_entries, entry):
        file.seek(box.start)
        file.write((box.end - box.start + len(added)).to_bytes(4))


def _tracks(file: BinaryIO, handler: bytes) -> list[Box]:
    tracks = [box for box in children(file, path_to(file, b"moov")[0]) if box.kind == b"trak"]
    return [track for track in tracks if content(file, b"mdia/hdlr", track)[8:12] == handler]


def _projection_boxes(projection: Projection) -> bytes:
    def full_box(kind: bytes, payload: bytes) -> bytes:
        return box_bytes(kind, _VERSION_AND_FLAGS + payload)

    mapping = (
        full_box(b"cbmp", struct.pack(">2I", 0, 0))
        if projection.is_cube_map
        else full_box(b"equi", struct.pack(">4I", *projection.bounds))
    )
    pose = full_box(b"prhd", struct.pack(">3i", *projection.pose))
    spherical = box_bytes(b"sv3d", full_box(b"svhd", b"Keyclip\0") + box_bytes(b"proj", pose + mapping))
    return (full_box(b"st3d", bytes([projection.stereo_mode])) if projection.stereo_mode else b"") + spherical
