"""Tells by their text which stills show the same slide, and lists each slide once."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Literal

import numpy as np

from keyclip.arrays import Mask
from keyclip.media.video_info import VideoInfo
from keyclip.schemas.on_screen_text import TextFrame
from keyclip_features.slides.builds import is_deck
from keyclip_features.slides.ink import Ink
from keyclip_features.slides.stills import Still, Stills
from keyclip_features.slides.text_layout import Line, heading_of, in_reading_order, marginal_lines, without_template

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+|[^\W\d\u3040-\u30ff\u3400-\u9fff]+")


@dataclass(frozen=True)
class SlideMatching:
    """One still is part of another if that has its words and its pictures.

    Attributes:
        word_likeness: A word is there if another is this like it. A number must be the same.
        kept_line_share: A line is there if this share of its words is.
        lost_text_share: So much of the text may be gone, if none of it is of the heading.
        changed_line_px: A line of which no more ink is gone is still there, however it was read.
        lost_picture_share: So much of the picture may be ink that is gone and was no text, such as handwriting.
        returning_share: A slide that comes back after others may have grown from this share of its words.
        least_shared_words: Slides that are apart are compared only if one has this share of the other's words.
    """

    word_likeness: float = 0.8
    kept_line_share: float = 0.75
    lost_text_share: float = 0.12
    changed_line_px: int = 1
    lost_picture_share: float = 0.005
    returning_share: float = 0.4
    least_shared_words: float = 0.7


MATCHING = SlideMatching()


class ReadStill:
    def __init__(self, still: Still, pieces: Sequence[Line]) -> None:
        self.still, self.lines = still, in_reading_order(pieces)
        margin = marginal_lines(self.lines)
        self.body = [line for line in self.lines if line not in margin]
        self.heading = heading_of(self.lines)
        self.words = {word for line in self.body for word in _words(line.text)}

    @property
    def ink(self) -> Ink:
        """Not kept, as a long lecture has thousands of stills."""
        return Ink(self.still.grey, self.still.unsettled)

    @cached_property
    def fullness(self) -> int:
        return int(self.ink.mask.sum())

    def is_part_of(self, other: ReadStill) -> bool:
        lost = self.ink.lost_in(other.ink)
        lost_lines = [
            line
            for line in self.body
            if lost[_box(line, lost)].sum() > MATCHING.changed_line_px
            and not other.has(line, line.text in self.heading)
        ]
        if any(line.text in self.heading for line in lost_lines):
            return False
        if _letter_count(lost_lines) > MATCHING.lost_text_share * _letter_count(self.body):
            return False
        for line in self.lines:
            lost[_box(line, lost)] = False
        return bool(lost.mean() <= MATCHING.lost_picture_share)

    def has(self, line: Line, wholly: bool) -> bool:
        words = _words(line.text)
        missing = [word for word in words if word not in self.words]
        if any(word.isdigit() for word in missing):
            return False
        missing = [word for word in missing if not get_close_matches(word, self.words, 1, MATCHING.word_likeness)]
        return len(missing) <= (0 if wholly else (1 - MATCHING.kept_line_share) * len(words))


@dataclass
class _Slide:
    fullest: ReadStill
    clearest: ReadStill
    """That with the most text. Handwriting can hide some in the fullest."""
    start_s: float
    end_s: float

    def take(self, read: ReadStill, *, follows: bool) -> bool:
        """Whether this still shows the slide. `follows` says that no other slide came between."""
        if not follows and not _may_return(self.clearest.words, read.words):
            return False
        grew, shrank = self.fullest.is_part_of(read), read.is_part_of(self.fullest)
        if (grew or shrank) and _letter_count(read.body) >= _letter_count(self.clearest.body):
            self.clearest = read
        if grew and (not shrank or read.fullness >= self.fullest.fullness):
            self.fullest = read
        if follows and (grew or shrank):
            self.end_s = read.still.end_s
        return grew or shrank


def list_text_frames(video: VideoInfo, stills: Stills, lines: Mapping[int, list[Line]]) -> list[TextFrame]:
    """The step. `lines` are by a still's time."""
    read = (ReadStill(still, lines[still.time_ms]) for still in stills.stills)
    return distinct_frames(read, "slide" if is_deck(stills.stills, video.duration_s) else "title_card")


def distinct_frames(stills: Iterable[ReadStill], kind: Literal["slide", "title_card"]) -> list[TextFrame]:
    slides: list[_Slide] = []
    shown: _Slide | None = None
    for read in stills:
        shown = next(
            (slide for slide in reversed(slides) if slide.take(read, follows=slide is shown is slides[-1])), None
        )
        if shown is None:
            slides.append(shown := _Slide(read, read, read.still.start_s, read.still.end_s))
    if kind == "title_card" or not any(slide.clearest.words for slide in slides):
        slides = [slide for slide in slides if slide.clearest.words]
    return [
        TextFrame(
            kind=kind,
            start_s=round(slide.start_s, 3),
            end_s=round(slide.end_s, 3),
            time_ms=slide.fullest.still.time_ms,
            heading=slide.clearest.heading,
            text="\n".join(line.text for line in lines),
        )
        for slide, lines in zip(slides, without_template([slide.clearest.lines for slide in slides]), strict=True)
    ]


def _may_return(earlier: set[str], later: set[str]) -> bool:
    """A quick look at the words alone. A bare heading that comes back with a body is a new slide."""
    fewer, more = sorted((len(earlier), len(later)))
    return len(earlier & later) >= MATCHING.least_shared_words * fewer and fewer >= MATCHING.returning_share * more


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _letter_count(lines: Iterable[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _box(line: Line, picture: Mask) -> tuple[slice, slice]:
    height, width = picture.shape
    top, left = max(int(line.top * height), 0), max(int(line.left * width), 0)
    return slice(top, int(np.ceil(line.bottom * height))), slice(left, int(np.ceil(line.right * width)))
