"""Reads the picture and the sound of cuts, both from the same instant to the same instant."""

from collections.abc import Iterator, Sequence

import av
import numpy as np

from keyclip.arrays import Floats
from keyclip.media.audio_reader import AudioReader
from keyclip.media.audio_to_pcm import PcmFormat
from keyclip.media.demuxer import TIME_TOLERANCE_S, VideoFile
from keyclip.media.display import Size
from keyclip.media.frame_reader import FrameReader, Moment
from keyclip.settings import usable_cores
from keyclip_renderer.clip_timing import Cut, playable_rate
from keyclip_renderer.frame_fitting import black, fitted

SOUND = PcmFormat(48_000, 2)
# At each end of a clip, against clicks.
_FADE_S = 0.005
# Just under half, so that the next frame is taken only where it is nearer.
_LOOK_AHEAD_FRAMES = 0.45
_INT16_FULL_SCALE = 32_768


def pictures(file: VideoFile, cuts: Sequence[Cut], canvas: Size) -> Iterator[av.VideoFrame]:
    """A frame for each of the reel's, for cuts of one video. A frame that is held comes several times."""
    if not cuts[0].video.has_picture:
        blank = black(canvas)
        yield from (blank for cut in cuts for _ in cut.reel_frames)
        return
    last = shown = None
    for frame, display in FrameReader(file, cuts[0].video, usable_cores()).frames([_moments(cut) for cut in cuts]):
        if frame is not last or shown is None:
            last, shown = frame, fitted(frame, display, canvas)
        yield shown


def _moments(cut: Cut) -> list[Moment]:
    """Looking a little ahead takes the nearest frame of an unsteady source, but never one past the clip's end."""
    ahead_s = _LOOK_AHEAD_FRAMES / max(cut.reel_rate, playable_rate(cut.video.frame_rate))
    start_s, last_s = cut.start_s, max(cut.clip.end_s - 2 * TIME_TOLERANCE_S, cut.clip.start_s)
    frame_s, from_s = float(1 / cut.reel_rate), min(cut.clip.start_s, cut.start_s)
    return [Moment(min(start_s + index * frame_s + ahead_s, last_s), from_s) for index in range(len(cut.reel_frames))]


def sound(reader: AudioReader, cut: Cut) -> Iterator[Floats]:
    """Blocks of samples x channels. Lengths count from the reel's start, so that rounding never adds up."""
    first, end = (round(at_s * SOUND.rate_hz) for at_s in cut.reel_span_s)
    done = 0
    for block in reader.blocks(cut.start_s, end - first):
        places = np.arange(done, done := done + len(block), dtype=np.float64)
        gain = (np.minimum(places, end - first - 1 - places) / (_FADE_S * SOUND.rate_hz)).clip(max=1)
        yield (block * (gain / _INT16_FULL_SCALE)[:, None]).astype(np.float32)
