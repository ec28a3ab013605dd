"""A pool of encoded segments of picture, and one of sound. Each is made once, when a video first needs it."""

import os
import random
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from keyclip.arrays import Pixels
from keyclip.errors import KeyclipError
from keyclip.media.demuxer import VideoFile
from keyclip.media.frame_reader import FrameReader
from keyclip.media.probe import probe
from keyclip.media.stream_choice import inspect
from keyclip.settings import Settings
from keyclip.storage.blobs import whole_file
from keyclip_cli.terminal import warn
from loadtest.request_plan import RequestPlan

FPS = 30
SEGMENTS = 20
SEGMENT_S = 10
SOUND_RATE_HZ = 48_000
_SOUND_S = 30
_SOUND_BITS_PER_S = 128_000
_KEYFRAME_EVERY_S = 5


def bytes_per_s(height: int) -> float:
    return (_picture_bits_per_s(height) + _SOUND_BITS_PER_S) / 8


def _picture_bits_per_s(height: int) -> int:
    return round(3e6 * float((height / 720) ** 1.5))


class Pool:
    def __init__(self, plan: RequestPlan, folder: Path) -> None:
        self._plan, self._folder = plan, folder
        self._size = (2 * round(plan.height * 8 / 9), plan.height)

    @cached_property
    def footage(self) -> list[VideoFile]:
        if self._plan.footage is None:
            from keyclip_cli.sample_video import write_sample

            write_sample(scenes := self._folder / "scenes.mp4")
            return [_video_file(scenes)]
        paths = sorted(path for path in self._plan.footage.rglob("[!.]*") if path.is_file())
        random.Random(self._plan.seed).shuffle(paths)
        if not (found := [_video_file(path) for path in islice(filter(_has_picture, paths), SEGMENTS)]):
            raise KeyclipError("no_footage", f"{self._plan.footage} holds no video.")
        return found

    def picture(self, index: int) -> Path:
        if not (path := self._folder / f"{index}.mp4").exists():
            # `stitchable` gives all segments the same headers, so that one stream can hold any of them.
            options = {"preset": "veryfast", "g": str(_KEYFRAME_EVERY_S * FPS), "x264-params": "stitchable=1"}
            with whole_file(path) as file, av.open(file, "w", format="mp4") as container:
                stream = container.add_stream("libx264", FPS, options, thread_type="FRAME")
                stream.cctx.width, stream.cctx.height = self._size
                stream.cctx.bit_rate = _picture_bits_per_s(self._plan.height)
                for pixels in self._frames(index):
                    container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
                container.mux(stream.encode(None))
        return path

    def _frames(self, index: int) -> Iterator[Pixels]:
        """A stretch of footage, cropped at random. Grain keeps enlarged pictures as costly to decode as a camera's."""
        rng, file = np.random.default_rng([self._plan.seed, index]), self.footage[index % len(self.footage)]
        with open(os.devnull, "wb") as no_sound:  # noqa: PTH123
            video = probe(file, no_sound)
        start_s = rng.uniform(0, max(video.duration_s - SEGMENT_S, 0))
        times_s = start_s + np.arange(max(round(min(SEGMENT_S, video.duration_s) * FPS), 1)) / FPS
        width, height = self._size
        scale = max(width / video.width, height / video.height) * rng.uniform(1, 1.3)
        wide, high = max(int(width / scale), 1), max(int(height / scale), 1)
        left, top = rng.integers([video.width - wide + 1, video.height - high + 1])
        grain = rng.integers(0, 5, (2 * height, width, 1), np.uint8).repeat(3, axis=2)
        for pixels in FrameReader(file, video).pictures(times_s.tolist()):
            row = rng.integers(height)
            cropped = cv2.resize(pixels[top : top + high, left : left + wide], self._size)
            yield cv2.add(cropped, grain[row : row + height])

    def sound(self) -> Path:
        """A hum and a hiss that rise and fall as syllables do."""
        if not (path := self._folder / "sound.m4a").exists():
            at_s = np.arange(_SOUND_S * SOUND_RATE_HZ) / SOUND_RATE_HZ
            voice = np.sin(2 * np.pi * 180 * at_s) + np.random.default_rng(self._plan.seed).normal(0, 0.3, len(at_s))
            samples = 0.04 * voice * (1.2 + np.sin(2 * np.pi * 3 * at_s)) * (1.3 + np.sin(at_s))
            frame = av.AudioFrame.from_ndarray(np.array([samples, samples], np.float32), "fltp", "stereo")
            frame.sample_rate = SOUND_RATE_HZ
            with whole_file(path) as file, av.open(file, "w", format="mp4") as container:
                stream = container.add_stream("aac", SOUND_RATE_HZ, layout="stereo", bit_rate=_SOUND_BITS_PER_S)
                container.mux([*stream.encode(frame), *stream.encode(None)])
        return path


def _video_file(path: Path) -> VideoFile:
    return VideoFile(lambda: path.open("rb"), Settings())


def _has_picture(path: Path) -> bool:
    try:
        return inspect(_video_file(path), allow_audio_only=False).has_picture
    except KeyclipError as error:
        warn(f"{path} is left out. {error.detail}")
        return False
