"""A summary's recap: where its events lie in it, and the segments in which it is encoded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched, groupby

from keyclip.cameras.recap_timing import RECAP_RATE, Stretch, plan_recap
from keyclip.clip_timing import Cut
from keyclip.media.display import Size
from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.play_order import play_order
from keyclip.reel_layout import common_canvas
from keyclip.schemas.segment import RecapSegment
from keyclip.schemas.summary import Clip, Summary

RECAP_SIDES_PX = (1280, 720)
"""The most, as each frame of a time-lapse costs nearly a whole picture."""
_SEGMENT_FRAMES = 250


class RecapLayout:
    def __init__(self, summary: Summary, videos: Sequence[VideoInfo], options: Options) -> None:
        """Cameras follow each other, as their files would otherwise alternate."""
        self._summary, self._videos = summary, videos
        clips = defaultdict[int, list[Clip]](list)
        for clip in sorted(summary.clips, key=lambda clip: clip.start_s):
            clips[clip.video].append(clip)
        in_time = play_order({index: video.recorded_at for index, video in enumerate(summary.videos)}, options)
        order = sorted(in_time, key=lambda index: summary.videos[index].camera)
        parts = [(index, videos[index].duration_s, clips[index]) for index in order if videos[index].has_picture]
        self.stretches = plan_recap(parts, options.budget_s(sum(duration_s for _, duration_s, _ in parts)))
        sizes = [((video.width, video.height), video.duration_s) for video in videos]
        self.canvas: Size = common_canvas(sizes, RECAP_SIDES_PX) or RECAP_SIDES_PX

    @property
    def frames(self) -> int:
        return self.stretches[-1].frames.stop

    @property
    def cuts(self) -> list[Cut]:
        return [Cut(own.clip, self._videos[own.video], RECAP_RATE, own.frames) for own in self.stretches if own.clip]

    def segments(self) -> Iterator[tuple[int, RecapSegment]]:
        """Each with its video."""
        for index, stretches in groupby(self.stretches, lambda stretch: stretch.video):
            video = self._summary.videos[index]
            for moments in batched(_moments(stretches), _SEGMENT_FRAMES, strict=False):
                yield (
                    index,
                    RecapSegment(
                        moments=moments,
                        canvas=self.canvas,
                        recorded_at=video.recorded_at,
                        time_zone=video.time_zone,
                        label=video.camera if video.recorded_at or len(self._videos) == 1 else video.name,
                    ),
                )


def _moments(stretches: Iterator[Stretch]) -> Iterator[tuple[float, float]]:
    for stretch in stretches:
        leeway_s = 0 if stretch.clip else round(stretch.length_s / max(len(stretch.frames), 1) / 2, 3)
        yield from ((time_s, leeway_s) for time_s in stretch.moments_s)
