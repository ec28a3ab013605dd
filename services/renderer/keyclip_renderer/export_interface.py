"""What an export reads, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO, NamedTuple

from keyclip.clip_timing import Cut
from keyclip.media.deadline import OpenVideo
from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.play_order import ChapterIndex
from keyclip.schemas.source import Source
from keyclip.schemas.summary import Clip, Summary
from keyclip.schemas.transcript import Transcript
from keyclip_renderer.timelines.edit_list import EditList, plan_edit_list
from keyclip_renderer.timelines.source_streams import read_timeline_source


class OutputFile(NamedTuple):
    path: str
    content: bytes | Callable[[BinaryIO], None]
    """A large file is given as a function that writes it."""
    video: int | None = None
    """The video that it is about, unless it is about the whole result. Of several, its name gets the video's number."""


@dataclass(frozen=True, kw_only=True)
class JobResult:
    """Mappings are by a video's index in the summary."""

    name: str
    options: Options
    """Only those that the `publish` step declares."""
    summary: Summary
    videos: Sequence[VideoInfo]
    cuts: Sequence[Cut]
    """Each clip with its place in the reel, whether or not a reel is rendered."""
    order: Sequence[int]
    """The videos' indexes, in the order in which they follow each other."""
    transcripts: Mapping[int, Transcript]
    sources: Mapping[int, Source]
    open_videos: Mapping[int, OpenVideo]
    read_file: Callable[[str], bytes]
    """Reads a keyframe, a slide or the reel by its path in the result."""
    has_footage: Callable[[Sequence[Clip]], bool]
    """False for clips of a transcript alone."""
    write_clips: Callable[[Sequence[Clip], BinaryIO], None]
    """Writes clips that follow each other in the summary as one MP4, if the options' `writes_clips` is true."""

    def clips_of(self, video: int) -> dict[int, Clip]:
        """By their numbers in the summary, which count from 1."""
        return self._clips_by_video.get(video, {})

    @cached_property
    def _clips_by_video(self) -> dict[int, dict[int, Clip]]:
        by_video: dict[int, dict[int, Clip]] = {}
        for number, clip in enumerate(self.summary.clips, 1):
            by_video.setdefault(clip.video, {})[number] = clip
        return by_video

    @cached_property
    def chapter_index(self) -> ChapterIndex:
        return ChapterIndex(self.summary.chapters, self.order)

    @cached_property
    def edit_list(self) -> EditList:
        """The clips as frames of the originals, whose headers are read on first use. It needs at least one clip."""
        originals = {}
        for index, video in {cut.clip.video: cut.video for cut in self.cuts}.items():
            with self.open_videos[index]() as file:
                originals[index] = read_timeline_source(file, self.sources[index], video)
        return plan_edit_list(self.name, originals, self.summary.clips, self.options.media_root)
