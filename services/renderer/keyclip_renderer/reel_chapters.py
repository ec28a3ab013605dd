"""The reel's chapters: those of the recording where it has any, and otherwise one for each clip."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from keyclip.clip_timing import Cut
from keyclip.play_order import ChapterIndex
from keyclip.schemas.summary import Chapter
from keyclip_renderer.clip_titles import clip_title


class ReelChapter(NamedTuple):
    start_s: float
    end_s: float
    title: str


def reel_chapters(cuts: Sequence[Cut], chapters: Sequence[Chapter], index: ChapterIndex) -> list[ReelChapter]:
    """A clip with the user's own caption keeps that as its title."""

    def chapter_of(numbered: tuple[int, Cut]) -> tuple[str, int]:
        number, clip = numbered[0], numbered[1].clip
        if not chapters or (clip.own_caption and clip.caption):
            return clip_title(clip, number), number
        position = index.at(clip.video, (clip.start_s + clip.end_s) / 2)
        return chapters[position].title, -position

    found = []
    for (title, _), group in groupby(enumerate(cuts, 1), chapter_of):
        spans_s = [cut.reel_span_s for _, cut in group]
        found.append(ReelChapter(float(spans_s[0][0]), float(spans_s[-1][1]), title))
    return found
