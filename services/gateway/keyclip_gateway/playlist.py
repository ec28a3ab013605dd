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


def segments_s(video: SummarisedVideo) -> dict[int, float]:
    """Each one's end, by its start."""
    length_s = min(max(round(_PIXEL_SECONDS / max(video.width * video.height, 1)), _SHORTEST_S), _LONGEST_S)
    starts_s = range(0, max(math.ceil(video.duration_s - _SHORTEST_LAST_S), 1), length_s)
    return {int(start_s): end_s for start_s, end_s in pairwise([*starts_s, video.duration_s])}


def playlist(video: SummarisedVideo) -> str:
    lengths_s = {start_s: end_s - start_s for start_s, end_s in segments_s(video).items()}
    lines = [
        "#EXTM3U",
        "#EXT-X-VERSION:3",
        "#EXT-X-PLAYLIST-TYPE:VOD",
        f"#EXT-X-TARGETDURATION:{math.ceil(max(lengths_s.values()))}",
        *(f"#EXTINF:{length_s:.3f},\n{start_s}.ts" for start_s, length_s in lengths_s.items()),
        "#EXT-X-ENDLIST",
    ]
    return "\n".join(lines) + "\n"
