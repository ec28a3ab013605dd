"""The step that reads stills. Only a job that has any imports it, and with it the OCR library."""

from collections.abc import Iterator, Mapping, Sequence

from keyclip.media.deadline import OpenVideo
from keyclip.media.pictures import decoded_pictures, to_jpeg
from keyclip.media.video_info import VideoInfo
from keyclip.pipeline.step import Part
from keyclip_features.slides.ocr import TextReader
from keyclip_features.slides.text_layout import Line


def read_stills(
    open_videos: Mapping[int, OpenVideo],
    videos: Mapping[int, VideoInfo],
    *,
    parts: Sequence[Part],
    text_reader: TextReader,
) -> Iterator[tuple[list[Line], bytes]]:
    """Each still's lines, and its picture as JPEG."""
    for rgb in decoded_pictures(open_videos, videos, parts, threads=1):
        yield text_reader(rgb), to_jpeg(rgb)
