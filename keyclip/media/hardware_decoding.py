"""Has a GPU decode a video, if that gives the picture that the processor gives."""

from contextlib import suppress
from dataclasses import replace

import av
import numpy as np

from keyclip.errors import KeyclipError
from keyclip.media.demuxer import VideoFile
from keyclip.media.frame_reader import FrameReader
from keyclip.media.video_info import VideoInfo
from keyclip.models.gpu_drivers import may_use_apple_gpu, may_use_cuda
from keyclip.settings import Settings

# Decoders are exact. Their frames are laid out differently, and so are not converted quite alike.
_SAME_PICTURE_LEVELS = 2


def video_hardware(settings: Settings) -> str | None:
    """FFmpeg's name for the kind that this machine may have."""
    if may_use_cuda(settings):
        return "cuda"
    return "videotoolbox" if may_use_apple_gpu(settings) else None


def with_hardware_decoding(file: VideoFile, video: VideoInfo, hardware: str | None, at_s: float) -> VideoFile:
    """The file as it is, unless the frame at this time comes out alike, its turn and its colours too."""
    if hardware:
        with suppress(av.FFmpegError, KeyclipError, RuntimeError, ValueError, EOFError):
            accelerated = replace(file, hardware=hardware)
            (tried,), (usual,) = (FrameReader(own, video).pictures([at_s]) for own in (accelerated, file))
            if tried.shape == usual.shape and np.abs(tried.astype(np.int16) - usual).mean() < _SAME_PICTURE_LEVELS:
                return accelerated
    return file
