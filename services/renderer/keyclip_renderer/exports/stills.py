"""A small picture of every 20 seconds."""

import math
from collections.abc import Iterator
from itertools import batched, chain

from PIL import Image

from keyclip.media.frame_reader import FrameReader
from keyclip.media.seek import find_seek_points
from keyclip.schemas.summary import still_path
from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.thumbnails import to_jpeg

POSITION = 100
IS_IN_ALL = False

_EVERY_S = 20
_LARGEST_SIDE_PX = 960


def files(result: JobResult) -> Iterator[OutputFile]:
    """Each is the last keyframe up to the middle of its stretch, which takes a single frame's decoding."""
    for index, video in enumerate(result.videos):
        if not video.has_picture:
            continue
        count = math.ceil(video.duration_s / _EVERY_S)
        middles_s = [(number + 0.5) * video.duration_s / count for number in range(count)]
        with result.open_videos[index]() as file:
            keyframes_s = (point.keyframe_s for point in find_seek_points(file, video, middles_s))
            times_s = [
                own_s if at_s - own_s < _EVERY_S / 4 else at_s
                for at_s, own_s in zip(middles_s, keyframes_s, strict=True)
            ]
            if result.options.keeps_events:
                times_s = sorted(times_s + _in_unseen_gaps_s(times_s, result, index))
            for time_s, rgb in zip(times_s, FrameReader(file, video).pictures(times_s), strict=True):
                picture = Image.fromarray(rgb)
                picture.thumbnail((_LARGEST_SIDE_PX,) * 2, Image.Resampling.BOX)
                yield OutputFile(still_path(time_s), to_jpeg(picture), index)


def _in_unseen_gaps_s(times_s: list[float], result: JobResult, video: int) -> list[float]:
    """The middle of each stretch between events that has no still, so that a recap can show it as it was."""
    clips_s = sorted((clip.start_s, clip.end_s) for clip in result.summary.clips if clip.video == video)
    edges_s = [0, *chain.from_iterable(clips_s), result.videos[video].duration_s]
    taken_s = set(map(round, times_s))  # A still is named after its whole second.
    gaps = (range(math.ceil(start_s), math.ceil(end_s)) for start_s, end_s in batched(edges_s, 2, strict=True))
    return [gap[len(gap) // 2] for gap in gaps if gap and taken_s.isdisjoint(gap)]
