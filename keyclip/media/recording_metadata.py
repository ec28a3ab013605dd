"""What editors and a combined reel need to know of a recording: its rate, timecode, time and projection."""

import re
import struct
from contextlib import suppress
from datetime import UTC, datetime
from fractions import Fraction

import av
from av.container import InputContainer
from av.rational import AVRational

from keyclip.media.video_info import STANDARD_RATES, Projection

_TIMECODE = re.compile(r"\d\d:[0-5]\d:[0-5]\d[:;.]\d{1,3}")
# A camera whose clock was never set, or a muxer that had no date, writes its epoch or all ones.
_LIKELY_YEARS = range(1981, 2200)
# FFmpeg's numbers for the projections, and for two views above each other and side by side, with those of the MP4.
_EQUIRECTANGULAR, _CUBE_MAP, _EQUIRECTANGULAR_TILE, _HALF_EQUIRECTANGULAR = range(4)
_STEREO_MODES = {2: 1, 1: 2}
_QUARTER = 1 << 30


def frame_rate(guessed: AVRational, spacing_s: float) -> Fraction:
    """From the rate that FFmpeg guesses, which can be that of fields or of the clock's ticks, and the true spacing."""
    stated = Fraction(guessed.num, guessed.den) if guessed else None
    mean = 1 / max(spacing_s, 1e-4)
    nearest = min(STANDARD_RATES, key=lambda rate: abs(rate - mean))
    for rate in (stated, stated and stated / 2, nearest):
        if rate and abs(rate - mean) < 0.02 * mean:
            return nearest if abs(rate - nearest) < 3e-4 * nearest else rate.limit_denominator(1001)
    if stated in STANDARD_RATES and stated > mean:
        return stated
    return Fraction(60 if mean > 32 else 30)


def start_timecode(container: InputContainer) -> str | None:
    tags = (
        metadata.get("timecode", "")
        for metadata in (*(stream.metadata for stream in container.streams), container.metadata)
    )
    return next((tag.replace(".", ";") for tag in tags if _TIMECODE.fullmatch(tag)), None)


def recorded_at(container: InputContainer) -> datetime | None:
    # An iPhone's `creation_time` is when the file was exported.
    for name in ("com.apple.quicktime.creationdate", "creation_time"):
        with suppress(KeyError, ValueError):
            if (at := datetime.fromisoformat(container.metadata[name])).year in _LIKELY_YEARS:
                return at if at.tzinfo else at.replace(tzinfo=UTC)
    return None


def projection(stream: av.VideoStream) -> Projection | None:
    side_data = stream.codec_context.coded_side_data
    if "spherical" not in side_data:
        return None
    kind, yaw, pitch, roll, left, top, right, bottom = struct.unpack_from("4i4I", side_data["spherical"])
    if kind == _HALF_EQUIRECTANGULAR:
        left = right = _QUARTER
    elif kind not in (_EQUIRECTANGULAR, _CUBE_MAP, _EQUIRECTANGULAR_TILE):
        return None
    (views,) = struct.unpack_from("i", side_data.get("stereo_3d", bytes(4)))
    return Projection(kind == _CUBE_MAP, (yaw, pitch, roll), (top, bottom, left, right), _STEREO_MODES.get(views, 0))
