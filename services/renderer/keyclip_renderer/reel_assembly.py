"""Puts a job's encoded segments together, as its reel, its recap or a clip's own file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import BinaryIO

from keyclip.cameras.recap_timing import RECAP_RATE
from keyclip.clip_timing import Cut, from_start, plan_cuts
from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.pipeline.fan_outs import segment_part
from keyclip.pipeline.step import Part
from keyclip.play_order import ChapterIndex, play_order
from keyclip.recap_layout import RecapLayout
from keyclip.reel_layout import common_projection
from keyclip.schemas.segment import RecapSegment, ReelSegments, Segment
from keyclip.schemas.summary import Clip, Summary
from keyclip.schemas.transcript import Transcript
from keyclip_renderer.reel import Reel, write_reel
from keyclip_renderer.reel_chapters import reel_chapters
from keyclip_renderer.reel_sound import ReelSound
from keyclip_renderer.segment_joining import OpenSegment
from keyclip_renderer.subtitle_cues import reel_cues


class ReelAssembly:
    def __init__(
        self,
        summary: Summary,
        videos: Sequence[VideoInfo],
        transcripts: Mapping[int, Transcript],
        segments: ReelSegments | None,
        encoded: Mapping[Part, BinaryIO],
        sound: ReelSound,
        options: Options,
    ) -> None:
        self._summary, self._videos, self._transcripts, self._options = summary, videos, transcripts, options
        self._segments, self._encoded, self._sound = segments or ReelSegments(), encoded, sound
        self._recap = RecapLayout(summary, videos, options) if options.preset == "recap" else None
        self._at_real_speed = plan_cuts(summary.clips, videos)
        self._projection = common_projection(self._at_real_speed)
        self.order = play_order({index: video.recorded_at for index, video in enumerate(summary.videos)}, options)
        self.cuts = self._recap.cuts if self._recap else self._at_real_speed
        """Each clip with its place in the reel."""

    @property
    def has_reel(self) -> bool:
        return bool(self._recap) or self.has_footage(self._summary.clips)

    def has_footage(self, clips: Sequence[Clip]) -> bool:
        """False for a transcript alone, and for sound alone that is muted."""
        is_heard = not self._options.mute or bool(self._segments.of_clips)
        videos = (self._videos[clip.video] for clip in clips)
        return any(video.has_picture or (video.audio and is_heard) for video in videos)

    def write_reel(self, file: BinaryIO) -> None:
        if recap := self._recap:
            segments = self._openers(self._segments.of_recap)
            write_reel(file, Reel(rate=RECAP_RATE, frames=recap.frames, canvas=recap.canvas, segments=segments))
            return
        own = self._summary.chapters
        chapters = reel_chapters(self.cuts, own, ChapterIndex(own, self.order))
        write_reel(file, replace(self._reel(self.cuts), chapters=chapters))

    def write_clips(self, clips: Sequence[Clip], file: BinaryIO) -> None:
        cuts = from_start([self._at_real_speed[self._numbers[id(clip)]] for clip in clips])
        write_reel(file, replace(self._reel(cuts), title=clips[0].title))

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {id(clip): number for number, clip in enumerate(self._summary.clips)}

    def _reel(self, cuts: Sequence[Cut]) -> Reel:
        of_clips = self._segments.of_clips
        segments = [placed for cut in cuts for placed in of_clips[self._numbers[id(cut.clip)]]] if of_clips else []
        return Reel(
            rate=cuts[0].reel_rate,
            frames=cuts[-1].reel_frames.stop,
            canvas=segments[0][1].canvas if segments else None,
            segments=self._openers(segments),
            projection=self._projection,
            sound=self._sound.blocks(cuts),
            cues=reel_cues(cuts, self._transcripts, with_clock=self._options.shows_clock),
            shows_cues=not self._options.burn_subtitles and not any(cut.clip.shows_machine_caption for cut in cuts),
        )

    def _openers(self, segments: Iterable[tuple[int, Segment | RecapSegment]]) -> list[OpenSegment]:
        return [partial(self._encoded.__getitem__, segment_part(*own)) for own in segments]
