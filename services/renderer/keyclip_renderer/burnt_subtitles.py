"""Draws a segment's subtitles and title, large enough for a phone and clear of what its apps cover."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import av
from pysubs2 import Alignment

from keyclip.media.display import Size
from keyclip.schemas.segment import BurntText, Segment
from keyclip_renderer.text_drawing import PlacedText, TextStyle
from keyclip_renderer.text_overlay import with_texts


@dataclass(frozen=True)
class SubtitleLook:
    """Sizes are shares of the picture's short side, and places are shares of its height.

    Attributes:
        size: Of the letters. A full line then keeps clear of the buttons that apps put at the right.
        title_size: Of a title's.
        outline_em: Of the black edge around the letters.
        title_margin_em: Of the box around a title.
        tall_aspect: A picture that is narrower than this fills a phone, whose apps cover its top and its foot.
        tall_places: There, the top of the title and the foot of the subtitles.
        places: Those in any other picture.
    """

    size: float = 0.068
    title_size: float = 0.056
    outline_em: float = 0.09
    title_margin_em: float = 0.3
    tall_aspect: float = 0.7
    tall_places: tuple[float, float] = (0.15, 0.75)
    places: tuple[float, float] = (0.08, 0.87)


LOOK = SubtitleLook()


def with_subtitles(frames: Iterable[av.VideoFrame], segment: Segment) -> Iterator[av.VideoFrame]:
    # A text shows from the frame that is nearest to its start.
    middles_s = [time_s + float(1 / segment.rate) / 2 for time_s in segment.times_s]
    texts = [
        _placed(text, segment.canvas, range(bisect_left(middles_s, text.start_s), bisect_left(middles_s, text.end_s)))
        for text in segment.texts
    ]
    return with_texts(frames, segment.canvas, texts)


def _placed(text: BurntText, canvas: Size, frames: range) -> PlacedText:
    width, height = canvas
    top, foot = LOOK.tall_places if width / height < LOOK.tall_aspect else LOOK.places
    if text.is_title:
        size_px = LOOK.title_size * min(canvas)
        margin_px = LOOK.title_margin_em * size_px
        style = TextStyle(size_px, Alignment.TOP_CENTER, outline_px=margin_px, is_boxed=True, is_bold=True)
        return PlacedText(text.lines, (width / 2, top * height), style, frames)
    size_px = LOOK.size * min(canvas)
    style = TextStyle(size_px, Alignment.BOTTOM_CENTER, outline_px=LOOK.outline_em * size_px, is_bold=True)
    return PlacedText(text.lines, (width / 2, foot * height), style, frames)
