"""Divides a video into the segments of its playable copy, and lists them for HLS."""

import math
from itertools import pairwise

from keyclip.schemas.summary import SummarisedVideo

# A viewer waits for a whole segment to be decoded, so that of a large picture is short: 4 s at 720p, and 1 s at 4K.
# Small pictures tend to have keyframes far apart, and each segment is decoded from the one before it.
_PIXEL_SECONDS = 4 * 1280 * 720
_SHORTEST_S, _LONGEST_S = 1, 4
# A rest shorter than this may hold no frame or no sound, and so joins the segment before it.
_SHORTEST_LAST_S = 0.5


def _starts_s(video: SummarisedVideo) -> range:
    length_s = min(max(round(_PIXEL_SECONDS / max(video.width * video.height, 1)), _SHORTEST_S), _LONGEST_S)
    return range(0, max(math.ceil(video.duration_s - _SHORTEST_LAST_S), 1), length_s)


def segment_end_s(video: SummarisedVideo, start_s: int) -> float | None:
    """None if no segment starts then."""
    if start_s not in (starts_s := _starts_s(video)):
        return None
    return video.duration_s if start_s == starts_s[-1] else start_s + starts_s.step


def playlist(video: SummarisedVideo) -> str:
    lengths_s = {start_s: end_s - start_s for start_s, end_s in pairwise([*_starts_s(video), video.duration_s])}
    lines = [
        "#EXTM3U",
        "#EXT-X-VERSION:3",
        "#EXT-X-PLAYLIST-TYPE:VOD",
        f"#EXT-X-TARGETDURATION:{math.ceil(max(lengths_s.values()))}",
        *(f"#EXTINF:{length_s:.3f},\n{start_s}.ts" for start_s, length_s in lengths_s.items()),
        "#EXT-X-ENDLIST",
    ]
    return "\n".join(lines) + "\n"
