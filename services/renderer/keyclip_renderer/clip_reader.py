"""Reads the picture and the sound of cuts, both from the same instant to the same instant."""

from collections.abc import Iterator, Sequence

import av
import numpy as np

from keyclip.arrays import Floats
from keyclip.clip_timing import Cut, playable_rate
from keyclip.media.audio_reader import AudioReader
from keyclip.media.audio_to_pcm import PcmFormat
from keyclip.media.demuxer import TIME_TOLERANCE_S, VideoFile
from keyclip.media.display import Size
from keyclip.media.frame_reader import FrameReader, Moment
from keyclip.media.video_info import VideoInfo
from keyclip.schemas.segment import Segment
from keyclip.settings import usable_cores
from keyclip_renderer.frame_fitting import black, fitted

SOUND = PcmFormat(48_000, 2)
# At each end of a clip, against clicks.
_FADE_S = 0.005
# Just under half, so that the next frame is taken only where it is nearer.
_LOOK_AHEAD_FRAMES = 0.45
_INT16_FULL_SCALE = 32_768


def pictures(file: VideoFile, video: VideoInfo, segment: Segment) -> Iterator[av.VideoFrame]:
    """A frame for each of the segment's. A frame that is held comes several times."""
    if video.has_picture:
        yield from fitted_frames(file, video, [_moments(video, segment)], segment.canvas)
        return
    blank = black(segment.canvas)
    for _ in range(*segment.frames):
        file.on_packet()  # This reads no packet, and is no hang.
        yield blank


def fitted_frames(
    file: VideoFile, video: VideoInfo, runs: Sequence[Sequence[Moment]], canvas: Size
) -> Iterator[av.VideoFrame]:
    """One for each moment. A frame that is held is fitted once."""
    last, shown = None, black(canvas)
    for frame, display in FrameReader(file, video, usable_cores()).frames(runs):
        last, shown = frame, shown if frame is last else fitted(frame, display, canvas)
        file.on_packet()  # A held frame reads no packet, and is no hang.
        yield shown


def _moments(video: VideoInfo, segment: Segment) -> list[Moment]:
    """Looking a little ahead takes the nearest frame of an unsteady source, but never one past the clip's end."""
    ahead_s = _LOOK_AHEAD_FRAMES / max(segment.rate, playable_rate(video.frame_rate))
    (start_s, end_s), first_s, frame_s = segment.clip_s, segment.first_frame_s, float(1 / segment.rate)
    last_s, from_s = max(end_s - 2 * TIME_TOLERANCE_S, start_s), min(start_s, first_s)
    return [Moment(min(first_s + index * frame_s + ahead_s, last_s), from_s) for index in range(*segment.frames)]


def sound(reader: AudioReader, cut: Cut) -> Iterator[Floats]:
    """Blocks of samples x channels. Lengths count from the reel's start, so that rounding never adds up."""
    first, end = (round(at_s * SOUND.rate_hz) for at_s in cut.reel_span_s)
    done = 0
    for block in reader.blocks(cut.start_s, end - first):
        places = np.arange(done, done := done + len(block), dtype=np.float64)
        gain = (np.minimum(places, end - first - 1 - places) / (_FADE_S * SOUND.rate_hz)).clip(max=1)
        yield (block * (gain / _INT16_FULL_SCALE)[:, None]).astype(np.float32)
