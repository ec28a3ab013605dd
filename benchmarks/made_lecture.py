"""Makes a 720p slide lecture of any length in seconds, in which no two slides are the same.

Only keyframes are encoded. The frames between them are those of one template, in which nothing changes but the webcam.
"""

import io
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from random import Random
from typing import Any

import av
import cv2
import numpy as np
from sklearn.datasets import load_sample_image

from harness.slide_drawing import draw_slide
from keyclip.arrays import Pixels
from keyclip.errors import given

SLIDE_S = 60
_FPS, _KEYFRAME_EVERY_S, _BULLETS = 30, 5, 4
_FRAMES = _FPS * _KEYFRAME_EVERY_S
_WEBCAM = (slice(560, 720), slice(992, 1280))
# A fixed quantiser gives the webcam the same pixels in every keyframe.
_X264_OPTIONS = {"preset": "veryfast", "qp": "26", "x264-params": "stitchable=1:scenecut=0:weightp=0"}


def write_picture(path: Path, slides: int, words: Sequence[str], *, has_webcam: bool) -> None:
    """Each slide's bullets appear one by one."""
    photo = load_sample_image("china.jpg")

    def shown(slide: Pixels, frame: int) -> Pixels:
        if has_webcam:
            left = round(40 + 30 * np.sin(2 * np.pi * frame / _FRAMES))
            slide[_WEBCAM] = cv2.resize(photo[50:370, left : left + 560], (288, 160), interpolation=cv2.INTER_AREA)
        return slide

    blank = draw_slide("", [])
    with _encoded(shown(blank, frame) for frame in range(_FRAMES)) as template, av.open(path, "w") as output:
        stream = output.add_stream_from_template(template.streams.video[0])
        packets = [packet for packet in template.demux() if packet.size]
        start_frame = 0
        for picture in _builds(slides, words):
            with _encoded([shown(picture, 0)]) as single:
                keyframe = bytes(next(single.demux()))
            for _ in range(SLIDE_S // _BULLETS // _KEYFRAME_EVERY_S):
                for model in packets:
                    packet: av.Packet[Any] = av.Packet(keyframe if model.is_keyframe else bytes(model))
                    shift = round(Fraction(start_frame, _FPS) / model.time_base)
                    packet.pts, packet.dts = given(model.pts) + shift, given(model.dts) + shift
                    packet.time_base, packet.duration = model.time_base, model.duration
                    packet.stream, packet.is_keyframe = stream, model.is_keyframe
                    output.mux(packet)
                start_frame += _FRAMES


def _builds(slides: int, words: Sequence[str]) -> Iterator[Pixels]:
    random = Random(0)
    for _ in range(slides):
        heading, *bullets = (" ".join(random.choices(words, k=count)).capitalize() for count in [3, *[6] * _BULLETS])
        for count in range(1, _BULLETS + 1):
            yield draw_slide(heading, bullets[:count], footer="A made-up lecture")


def _encoded(pictures: Iterable[Pixels]) -> av.container.InputContainer:
    with av.open(buffer := io.BytesIO(), "w", format="mp4") as container:
        stream = container.add_stream("libx264", _FPS, _X264_OPTIONS)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 1280, 720, "yuv420p"
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode(None))
    buffer.seek(0)
    return av.open(buffer, "r")
