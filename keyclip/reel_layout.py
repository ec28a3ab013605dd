"""The size of the reel's picture, and the segments in which it is encoded."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from keyclip.clip_timing import Cut
from keyclip.media.display import Size
from keyclip.schemas.segment import Segment

_REEL_SIDES_PX = (1920, 1080)
# A longer clip is divided, so that it spreads over workers and shows progress.
_LONGEST_SEGMENT_S = 20


def canvas_size(cuts: Sequence[Cut]) -> Size | None:
    return common_canvas([((cut.video.width, cut.video.height), len(cut.reel_frames)) for cut in cuts], _REEL_SIDES_PX)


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
    width, height = max(size for size in sizes if _shape(size) == shapes.most_common(1)[0][0])
    scale = min(most_sides_px[0] / max(width, height), most_sides_px[1] / min(width, height), 1)
    return even_px(width * scale), even_px(height * scale)


def segments_of(cuts: Sequence[Cut], canvas: Size | None) -> Iterator[tuple[int, Segment]]:
    """Each with its video. There are none if no clip has a picture."""
    if canvas is None:
        return
    for cut in cuts:
        length, clip_s = len(cut.reel_frames), (cut.clip.start_s, cut.clip.end_s)
        count = math.ceil(length / cut.reel_rate / _LONGEST_SEGMENT_S)
        for frames in pairwise(length * number // count for number in range(count + 1)):
            segment = Segment(
                clip_s=clip_s, first_frame_s=cut.start_s, frames=frames, rate=cut.reel_rate, canvas=canvas
            )
            yield cut.clip.video, segment


def _shape(size: Size) -> float:
    return round(size[0] / size[1], 1)


def even_px(length_px: float) -> int:
    return max(int(length_px + 0.5) // 2 * 2, 2)
