"""Splices real footage into one video, with known places."""

import cv2

from tests.support.reader_shortcuts import Reading
from tests.support.synthetic_videos import write_video

_FPS = 5
_SIZE = (640, 360)


def splice(path, starts_s, longest_s=10):
    """From each file and where to start in it. Returns each file's span in the result."""
    pictures, spans = [], {}
    for file, start_s in starts_s.items():
        reading = Reading(file)
        length_s = int(min(longest_s, reading.video.duration_s - start_s))
        spans[file.name] = (len(pictures) / _FPS, len(pictures) / _FPS + length_s)
        times_s = [start_s + index / _FPS for index in range(length_s * _FPS)]
        pictures += [cv2.resize(picture, _SIZE, interpolation=cv2.INTER_AREA) for picture in reading.pictures(*times_s)]
    write_video(path, lambda t: pictures[round(t * _FPS)], len(pictures) / _FPS, fps=_FPS)
    return spans
