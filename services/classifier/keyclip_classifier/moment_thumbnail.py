"""Decodes a small picture of any moment of a video."""

import cv2

from keyclip.media.deadline import OpenVideo
from keyclip.media.frame_reader import FrameReader
from keyclip.media.video_info import VideoInfo
from keyclip.schemas.previews import Thumbnail
from keyclip.settings import usable_cores

_LONGEST_SIDE_PX = 480


def moment_thumbnail(open_video: OpenVideo, video: VideoInfo, wanted: Thumbnail) -> bytes:
    scale = min(_LONGEST_SIDE_PX / max(video.width, video.height), 1)
    size = max(round(video.width * scale), 1), max(round(video.height * scale), 1)
    with open_video() as file:
        rgb = FrameReader(file, video, usable_cores(), is_draft=True).picture_near(wanted.time_s, wanted.leeway_s, size)
    return cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes()
