"""Puts clips on frames. The reel, its subtitles and the editor timelines all take their times from here."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from keyclip.media.demuxer import TIME_TOLERANCE_S
from keyclip.media.video_info import VideoInfo
from keyclip.schemas.summary import Clip
from keyclip.transcripts.sentence_edits import Timed

_PLAYABLE_RATE_RANGE = (10, 60)
DEFAULT_RATE = Fraction(30)


@dataclass(frozen=True)
class Cut:
    clip: Clip
    video: VideoInfo
    reel_rate: Fraction
    reel_frames: range

    @property
    def start_s(self) -> float:
        """Where in the source picture and sound both start: on the clip's first frame."""
        rate = playable_rate(self.video.frame_rate)
        return float(frames_at(self.clip, rate).start / rate)

    @property
    def reel_span_s(self) -> tuple[Fraction, Fraction]:
        return self.reel_frames.start / self.reel_rate, self.reel_frames.stop / self.reel_rate

    def in_reel_s(self, source_s: float) -> float:
        """When the reel shows this moment of the source, or else the nearer end of the cut."""
        first_s, last_s = map(float, self.reel_span_s)
        return min(max(source_s + first_s - self.start_s, first_s), last_s)


def frames_at(clip: Timed, rate: Fraction) -> range:
    """The frames that begin within the clip, if its video had this rate. At least one."""
    start, end = (math.ceil((at_s - TIME_TOLERANCE_S) * rate) for at_s in (clip.start_s, clip.end_s))
    return range(start, end) if end > start else range(max(start - 1, 0), max(start, 1))


def playable_rate(rate: Fraction) -> Fraction:
    """The rate itself, or the nearest whole multiple or fraction of it that plays smoothly anywhere."""
    slowest, fastest = _PLAYABLE_RATE_RANGE
    return rate * math.ceil(slowest / rate) / math.ceil(rate / fastest)


def reel_rate_of(videos: Iterable[VideoInfo]) -> Fraction:
    """The reel has one steady rate: that of its fastest source."""
    return max((playable_rate(video.frame_rate) for video in videos), default=DEFAULT_RATE)


def frames_in_reel(clip: Timed, video: VideoInfo, reel_rate: Fraction) -> int:
    rate = playable_rate(video.frame_rate)
    return round(len(frames_at(clip, rate)) * reel_rate / rate)


def plan_cuts(clips: Sequence[Clip], videos: Sequence[VideoInfo]) -> list[Cut]:
    reel_rate = reel_rate_of(videos[clip.video] for clip in clips)
    cuts, start = [], 0
    for clip in clips:
        end = start + frames_in_reel(clip, videos[clip.video], reel_rate)
        cuts.append(Cut(clip, videos[clip.video], reel_rate, range(start, end)))
        start = end
    return cuts


def from_start(cuts: Sequence[Cut]) -> list[Cut]:
    """Cuts that follow each other, as a reel of their own."""
    shift = cuts[0].reel_frames.start
    return [
        replace(cut, reel_frames=range(cut.reel_frames.start - shift, cut.reel_frames.stop - shift)) for cut in cuts
    ]
