"""Puts a job's encoded segments together, as its reel, its recap or a clip's own file."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import BinaryIO

from keyclip.cameras.recap_timing import RECAP_RATE
from keyclip.clip_timing import Cut, from_start, plan_cuts
from keyclip.media.deadline import OpenVideo
from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.pipeline.fan_outs import segment_part
from keyclip.pipeline.step import Part
from keyclip.play_order import ChapterIndex, play_order
from keyclip.recap_layout import RecapLayout
from keyclip.reel_layout import canvas_size, segments_of
from keyclip.schemas.segment import RecapSegment, Segment
from keyclip.schemas.summary import Clip, Summary
from keyclip.schemas.transcript import Transcript
from keyclip_renderer.reel import write_reel, write_silent_reel
from keyclip_renderer.reel_chapters import reel_chapters
from keyclip_renderer.segment_joining import OpenSegment
from keyclip_renderer.subtitle_cues import reel_cues


class ReelAssembly:
    def __init__(
        self,
        summary: Summary,
        videos: Sequence[VideoInfo],
        transcripts: Mapping[int, Transcript],
        open_videos: Mapping[int, OpenVideo],
        encoded: Mapping[Part, BinaryIO],
        options: Options,
    ) -> None:
        self._summary, self._videos, self._transcripts, self._options = summary, videos, transcripts, options
        self._open_videos, self._encoded = open_videos, encoded
        self._recap = RecapLayout(summary, videos, options) if options.preset == "recap" else None
        self._at_real_speed = plan_cuts(summary.clips, videos)
        self._canvas = canvas_size(self._at_real_speed)
        self.order = play_order({index: video.recorded_at for index, video in enumerate(summary.videos)}, options)
        self.cuts = self._recap.cuts if self._recap else self._at_real_speed
        """Each clip with its place in the reel."""

    @property
    def has_reel(self) -> bool:
        return bool(self._recap) or self.has_footage(self._summary.clips)

    def has_footage(self, clips: Sequence[Clip]) -> bool:
        return not all(self._videos[clip.video].is_transcript for clip in clips)

    def write_reel(self, file: BinaryIO) -> None:
        if recap := self._recap:
            write_silent_reel(file, self._openers(recap.segments()), recap.canvas, RECAP_RATE, recap.frames)
        else:
            self._write(file, self.cuts, has_chapters=True)

    def write_clips(self, clips: Sequence[Clip], file: BinaryIO) -> None:
        self._write(file, from_start([self._cut_by_id[id(clip)] for clip in clips]), has_chapters=False)

    @cached_property
    def _cut_by_id(self) -> dict[int, Cut]:
        return {id(cut.clip): cut for cut in self._at_real_speed}

    def _write(self, file: BinaryIO, cuts: Sequence[Cut], *, has_chapters: bool) -> None:
        cues = reel_cues(cuts, self._transcripts, with_clock=self._options.shows_clock)
        own = self._summary.chapters
        chapters = reel_chapters(cuts, own, ChapterIndex(own, self.order)) if has_chapters else []
        segments = self._openers(segments_of(cuts, self._canvas))
        write_reel(file, cuts, segments, self._canvas, cues, chapters, lambda video: self._open_videos[video]())

    def _openers(self, segments: Iterable[tuple[int, Segment | RecapSegment]]) -> list[OpenSegment]:
        return [partial(self._encoded.__getitem__, segment_part(*own)) for own in segments]
