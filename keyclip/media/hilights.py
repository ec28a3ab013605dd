"""Reads the HiLight tags that a GoPro's owner sets while it records."""

import re
from typing import BinaryIO

from keyclip.media import mp4_boxes

# In a record of the newer form, a time stands this far before the mark of a manual tag.
_TIME_BEFORE_MARK_BYTES = 16


def hilights_s(file: BinaryIO, duration_s: float) -> list[float]:
    """Older cameras write a count and a list of milliseconds, and newer ones records among their settings."""
    listed = mp4_boxes.content(file, b"moov/udta/HMMT")
    count = min(int.from_bytes(listed[:4]), len(listed) // 4 - 1)
    times = [listed[4 * number : 4 * number + 4] for number in range(1, count + 1)]
    records = mp4_boxes.content(file, b"moov/udta/GPMF").partition(b"Highlights")[2]
    times += (records[: mark.start()][-_TIME_BEFORE_MARK_BYTES:][:4] for mark in re.finditer(b"MANL", records))
    times_s = {int.from_bytes(time) / 1000 for time in times}
    # A tag in a recording's last moment can lie just past its last frame.
    return sorted(min(at_s, duration_s) for at_s in times_s if 0 < at_s <= duration_s + 1)
