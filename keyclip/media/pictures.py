"""Single frames of a job's videos, at full size."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import cv2

from keyclip.arrays import Pixels
from keyclip.media.deadline import OpenVideo
from keyclip.media.frame_reader import FrameReader
from keyclip.media.video_info import VideoInfo
from keyclip.pipeline.step import Part
from keyclip.schemas.picture import Picture

_JPEG_QUALITY = 90


def decoded_pictures(
    open_videos: Mapping[int, OpenVideo], videos: Mapping[int, VideoInfo], parts: Sequence[Part], threads: int
) -> Iterator[Pixels]:
    """Each part is a `Picture`. Each video's come together, and in order."""
    for index, pictures in groupby(map(Picture._make, parts), lambda picture: picture.video):
        times_s = [picture.time_ms / 1000 for picture in pictures]
        with open_videos[index]() as file:
            yield from FrameReader(file, videos[index], threads).pictures(times_s)


def to_jpeg(rgb: Pixels) -> bytes:
    return cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
