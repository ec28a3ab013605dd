"""Tells which files are parts of one recording, which a GoPro or a DJI camera split as it grew."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from keyclip.cameras.file_names import time_in_name

# A name says which recording it is of, and which part.
_PART_NAMES = [
    re.compile(r"(?P<kind>G[HXS])(?P<part>\d\d)(?P<recording>\d{4})"),
    re.compile(r"G(?:OPR|P(?P<part>\d\d))(?P<recording>\d{4})"),
    re.compile(r"(?P<kind>DJI)_(?P<recording>\d{4})_(?P<part>\d{3})"),
]
# Most of DJI's cameras just count on, and only the clock tells a part from a new recording.
_COUNTED_NAME = re.compile(r"DJI_(?:\d{14}_)?(?P<part>\d{4})(?P<kind>_[A-Z])?")
_CLOCK_TOLERANCE_S = 2


class RecordedFile(NamedTuple):
    path: str
    """With slashes."""
    recorded_at: datetime | None = None
    """By its metadata."""
    duration_s: float = 0


def needs_clock(path: str) -> bool:
    """Whether its name alone does not tell."""
    return bool(_COUNTED_NAME.fullmatch(PurePosixPath(path).stem.upper()))


def recordings_of(files: Sequence[RecordedFile]) -> list[list[int]]:
    """The indexes of each recording's files, in their order. Recordings come in the order of their first parts."""
    by_part: dict[tuple[object, int], int] = {}
    for index, file in enumerate(files):
        if part := _part(file.path):
            by_part.setdefault(part, index)
    following = {
        before: after
        for (recording, number), before in by_part.items()
        if (after := by_part.get((recording, number + 1))) is not None
        and (not needs_clock(files[before].path) or _runs_on(files[before], files[after]))
    }
    later_parts = set(following.values())
    recordings = [[index] for index in range(len(files)) if index not in later_parts]
    for parts in recordings:
        while parts[-1] in following:
            parts.append(following[parts[-1]])
    return recordings


def _part(path: str) -> tuple[object, int] | None:
    """What names its recording, and its number in that."""
    whole = PurePosixPath(path.upper())
    for pattern in (*_PART_NAMES, _COUNTED_NAME):
        if match := pattern.fullmatch(whole.stem):
            named = match.groupdict()
            recording = whole.parent, whole.suffix, named.get("kind"), named.get("recording")
            return recording, int(named["part"] or 0)
    return None


def _runs_on(before: RecordedFile, after: RecordedFile) -> bool:
    first, second = (time_in_name(file.path) or file.recorded_at for file in (before, after))
    if not (first and second):
        return False
    apart_s = second.timestamp() - first.timestamp()
    return abs(apart_s - before.duration_s) <= min(_CLOCK_TOLERANCE_S, before.duration_s / 2)
