"""Reads the picture of a segment, as the reel shows it."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

import av
import numpy as np

from keyclip.clip_timing import playable_rate
from keyclip.media.demuxer import TIME_TOLERANCE_S, VideoFile
from keyclip.media.display import Size
from keyclip.media.frame_reader import FrameReader, Moment
from keyclip.media.video_info import VideoInfo
from keyclip.schemas.segment import FramedShot, Segment
from keyclip.settings import usable_cores
from keyclip_renderer.frame_fitting import black, fitted

# Just under half, so that the next frame is taken only where it is nearer.
_LOOK_AHEAD_FRAMES = 0.45


def pictures(file: VideoFile, video: VideoInfo, segment: Segment) -> Iterator[av.VideoFrame]:
    """A frame for each of the segment's. A frame that is held comes several times."""
    if video.has_picture:
        moments = _moments(video, segment)
        centres = (crop_centre(segment.shots, moment.time_s) for moment in moments)
        yield from fitted_frames(FrameReader(file, video, usable_cores()), [moments], segment.canvas, centres)
        return
    blank = black(segment.canvas)
    for _ in range(*segment.frames):
        file.on_packet()  # This reads no packet, and is no hang.
        yield blank


def fitted_frames(
    reader: FrameReader,
    runs: Sequence[Sequence[Moment]],
    canvas: Size,
    centres: Iterable[float | None] = repeat(None),
) -> Iterator[av.VideoFrame]:
    """One for each moment, with the centre of its crop. A frame that is held is fitted once."""
    last, shown = None, black(canvas)
    for (frame, display), centre in zip(reader.frames(runs), centres, strict=False):
        last, shown = frame, shown if frame is last else fitted(frame, display, canvas, centre)
        reader.keep_alive()
        yield shown


def _moments(video: VideoInfo, segment: Segment) -> list[Moment]:
    """Looking a little ahead takes the nearest frame of an unsteady source, but never one past the clip's end."""
    ahead_s = _LOOK_AHEAD_FRAMES / max(segment.rate, playable_rate(video.frame_rate))
    start_s, end_s = segment.clip_s
    last_s, from_s = max(end_s - 2 * TIME_TOLERANCE_S, start_s), min(start_s, segment.first_frame_s)
    return [Moment(min(time_s + ahead_s, last_s), from_s) for time_s in segment.times_s]


def crop_centre(shots: Sequence[FramedShot], time_s: float) -> float | None:
    if not shots:
        return None
    path = shots[max(bisect_right(shots, time_s, key=lambda shot: shot.start_s) - 1, 0)].path
    return float(np.interp(time_s, *np.transpose(path))) if path else None
