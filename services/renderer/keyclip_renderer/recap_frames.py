"""The frames of a recap, each with its clock burnt in."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pysubs2 import Alignment

from keyclip.arrays import Pixels
from keyclip.cameras.time_zones import later
from keyclip.media.demuxer import VideoFile
from keyclip.media.display import from_planes, planes
from keyclip.media.frame_reader import FrameReader, Moment
from keyclip.media.seek import find_seek_points
from keyclip.media.video_info import VideoInfo
from keyclip.schemas.segment import RecapSegment
from keyclip.schemas.summary import CLOCK_FORMAT, clock
from keyclip.settings import usable_cores
from keyclip_renderer.clip_reader import fitted_frames
from keyclip_renderer.fonts import font_path
from keyclip_renderer.frame_fitting import black
from keyclip_renderer.text_drawing import PlacedText, TextDrawer, TextStyle

_TEXT_SHARE_OF_SHORT_SIDE = 0.055
_LEAST_TEXT_PX = 10
_MOST_LABEL_LETTERS = 24
_BLACK, _WHITE, _NO_COLOUR = 16, 235, 128
# Nearer moments are decoded through, which is quicker than a seek.
_SEEK_FROM_S = 1


def recap_pictures(file: VideoFile, video: VideoInfo, segment: RecapSegment) -> Iterator[av.VideoFrame]:
    times_s = _quickest_times_s(file, video, segment)
    for time_s, picture in zip(times_s, fitted_pictures(file, video, times_s, segment.canvas), strict=True):
        at = segment.recorded_at and later(segment.recorded_at, time_s, segment.time_zone)
        yield with_clock(picture, at or time_s, segment.label)


def fitted_pictures(
    file: VideoFile, video: VideoInfo, times_s: list[float], canvas: tuple[int, int]
) -> Iterator[av.VideoFrame]:
    runs: list[list[Moment]] = []
    for time_s in times_s:
        if not runs or not 0 <= time_s - runs[-1][-1].time_s < _SEEK_FROM_S:
            runs.append([])
        runs[-1].append(Moment(time_s))
    return fitted_frames(FrameReader(file, video, usable_cores()), runs, canvas)


def with_clock(picture: av.VideoFrame, at: datetime | float, label: str) -> av.VideoFrame:
    """A copy, with the time of day or else the time into the file. It is at the foot, as cameras write at the top."""
    time = f"{at:{CLOCK_FORMAT}}" if isinstance(at, datetime) else f"+{clock(int(at))[:-2]}"
    text_px = max(round(min(picture.width, picture.height) * _TEXT_SHARE_OF_SHORT_SIDE), _LEAST_TEXT_PX)
    plate = _plate(time, text_px)
    if label:
        plate = np.hstack([plate, _label_plate(label[:_MOST_LABEL_LETTERS], text_px, len(plate))])
    plate = plate[: picture.height, : picture.width]
    stamped = from_planes(planes(picture))
    luma, *colours = planes(stamped)
    luma[-plate.shape[0] :, : plate.shape[1]] = plate
    for colour in colours:
        colour[-plate.shape[0] // 2 :, : plate.shape[1] // 2] = _NO_COLOUR
    return stamped


def _quickest_times_s(file: VideoFile, video: VideoInfo, segment: RecapSegment) -> list[float]:
    """A time-lapse takes the keyframe before each moment, if that is near enough."""
    loose_s = [time_s for time_s, leeway_s in segment.moments if leeway_s >= _SEEK_FROM_S]
    keyframes_s = {
        at_s: own.keyframe_s for at_s, own in zip(loose_s, find_seek_points(file, video, loose_s), strict=True)
    }
    return [
        keyframes_s[time_s] if time_s - keyframes_s.get(time_s, -np.inf) <= leeway_s else time_s
        for time_s, leeway_s in segment.moments
    ]


@lru_cache(1)
def _plate(text: str, text_px: int) -> Pixels:
    font, margin_px = ImageFont.truetype(font_path(), text_px), text_px // 3
    size = (round(font.getlength(text) / 2 + margin_px) * 2, (text_px + 2 * margin_px) // 2 * 2)
    plate = Image.new("L", size, _BLACK)
    ImageDraw.Draw(plate).text((margin_px, size[1] / 2), text, _WHITE, font, anchor="lm")
    return np.asarray(plate)


@lru_cache(8)
def _label_plate(label: str, text_px: int, height_px: int) -> Pixels:
    """A name may be in any script, which libass draws. It would be too slow for a clock that changes in each frame."""
    size = (2 * text_px * (len(label) + 1), height_px)
    text = PlacedText([label], (text_px / 3, height_px / 2), TextStyle(text_px, Alignment.MIDDLE_LEFT))
    luma = planes(TextDrawer(size, "yuv420p", [text]).drawn(black(size)))[0]
    last_px = np.flatnonzero((luma > _BLACK).any(axis=0)).max(initial=0)
    return luma[:, : (last_px + text_px // 3) // 2 * 2].copy()
