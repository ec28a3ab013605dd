"""The size of the reel's picture, and the segments in which it is encoded."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from keyclip.clip_timing import Cut
from keyclip.media.display import Size
from keyclip.media.video_info import Projection, Span
from keyclip.options import Aspect, aspect_ratio
from keyclip.schemas.segment import BurntText, FramedShot, Segment

_REEL_SIDES_PX = (1920, 1080)
# A viewer sees only a small part of such a picture at once.
_SPHERICAL_SIDES_PX = (3840, 3840)
_SOUND_ONLY_SHORT_SIDE_PX = 720
# A longer clip is divided, so that it spreads over workers and shows progress.
_LONGEST_SEGMENT_S = 20


def common_projection(cuts: Sequence[Cut]) -> Projection | None:
    """That of a reel whose clips are all 360-degree video of one kind."""
    projections = {cut.video.projection for cut in cuts}
    return projections.pop() if len(projections) == 1 else None


def canvas_size(cuts: Sequence[Cut], aspect: Aspect | None = None) -> Size | None:
    """None for a reel of sound alone. With an aspect, its short side is that of the sharpest source."""
    lengths = [((cut.video.width, cut.video.height), len(cut.reel_frames)) for cut in cuts]
    if common_projection(cuts):
        return common_canvas(lengths, _SPHERICAL_SIDES_PX)
    if aspect is None or all(cut.video.is_transcript for cut in cuts):
        return common_canvas(lengths, _REEL_SIDES_PX)
    short_px = min(max(min(size) for size, _ in lengths) or _SOUND_ONLY_SHORT_SIDE_PX, min(_REEL_SIDES_PX))
    ratio = aspect_ratio(aspect)
    return even_px(short_px * max(ratio, 1)), even_px(short_px / min(ratio, 1))


def common_canvas(lengths: Sequence[tuple[Size, float]], most_sides_px: Size) -> Size | None:
    """The size of the largest video among those of the shape that fills the most time, up to these two sides."""
    sizes = Counter[Size]()
    for size, length in lengths:
        if all(size):
            sizes[size] += math.ceil(length)
    if not sizes:
        return None
    shapes = Counter[float]()
    for size, frames in sizes.items():
        shapes[_shape(size)] += frames
    return size_within(max(size for size in sizes if _shape(size) == shapes.most_common(1)[0][0]), most_sides_px)


def size_within(size: Size, most_sides_px: Size) -> Size:
    """Shrunk to this long and this short side at most, and made even."""
    scale = min(most_sides_px[0] / max(size), most_sides_px[1] / min(size), 1)
    return even_px(size[0] * scale), even_px(size[1] * scale)


def segments_of(cut: Cut, canvas: Size, shots: Sequence[FramedShot], texts: Sequence[BurntText]) -> Iterator[Segment]:
    """Each has only its own part of the clip's shots and texts."""
    length = len(cut.reel_frames)
    count = math.ceil(length / cut.reel_rate / _LONGEST_SEGMENT_S)
    for first, end in pairwise(length * number // count for number in range(count + 1)):
        start_s, end_s = (cut.start_s + float(frame / cut.reel_rate) for frame in (first, end))
        yield Segment(
            clip_s=(cut.clip.start_s, cut.clip.end_s),
            first_frame_s=cut.start_s,
            frames=(first, end),
            rate=cut.reel_rate,
            canvas=canvas,
            shots=[
                shot._replace(path=shot.path[_covering([at_s for at_s, _ in shot.path], (start_s, end_s))])
                for shot in shots[_covering([shot.start_s for shot in shots], (start_s, end_s))]
            ],
            texts=[text for text in texts if text.start_s < end_s and start_s < text.end_s],
        )


def _covering(times_s: Sequence[float], span_s: Span) -> slice:
    """Those in the span, and one more on each side."""
    return slice(max(bisect_right(times_s, span_s[0]) - 1, 0), bisect_left(times_s, span_s[1]) + 1)


def _shape(size: Size) -> float:
    return round(size[0] / size[1], 1)


def even_px(length_px: float) -> int:
    return max(int(length_px + 0.5) // 2 * 2, 2)
