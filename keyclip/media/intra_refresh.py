"""Live encoders refresh a picture strip by strip. What they mark as a keyframe is only where a round of that starts."""

from collections.abc import Sequence
from itertools import islice, pairwise
from statistics import median

from av.video.frame import PictureType

from keyclip.media.demuxer import VideoFile
from keyclip.media.picture_decoder import open_decoder
from keyclip.media.seek import find_seek_points
from keyclip.media.video_info import VideoInfo

# A round ends a little after the next has started.
_ROUNDS_TO_RECOVER = 2


def recovery_s(file: VideoFile, video: VideoInfo, keyframes_s: Sequence[float]) -> float:
    """How long after a keyframe the picture may take to be whole. The first is whole in any video."""
    if len(keyframes_s) < 2:
        return 0
    (second,) = find_seek_points(file, video, keyframes_s[1:2])
    with open_decoder(file, video, second, [], threads=1, is_measured=True) as decoder:
        frames = decoder.frames(islice(decoder.packets_from(second), 1), second.first_s, lambda _at_s: True)
        if not decoder.can_skim or any(frame.pict_type == PictureType.I for _, frame in frames):
            return 0
    return _ROUNDS_TO_RECOVER * median(after_s - before_s for before_s, after_s in pairwise(keyframes_s))
