"""A recorder's files of a yard, through which things pass at known times."""

import csv
from datetime import datetime, timedelta

from tests.support.synthetic_videos import hiss, texture, write_video

FILE_S = 20
START = datetime(2026, 3, 14, 23, 59, 20)
VISITS = [(15, 24, "left"), (37, 44, "right"), (51, 55, "left")]
"""The first two cross a join, and the second midnight too."""


def yard(t):
    pixels = texture(3, low=90, high=170).copy()
    for start_s, end_s, side in VISITS:
        if start_s <= t < end_s:
            left = (20 if side == "left" else 200) + round(6 * (t - start_s))
            pixels[70:130, left : left + 36] = 10
    return pixels


def record(folder, number):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{START + timedelta(seconds=number * FILE_S):%Y%m%d_%H%M%S}.mp4"
    return write_video(path, lambda t: yard(t + number * FILE_S), FILE_S, fps=5, sound=hiss(FILE_S))


def event_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
