"""Prints captions and descriptions of real videos, and draws sheets of the keyframes, so that both can be judged."""

import csv
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

import keyclip
from harness import measurement
from keyclip.schemas.summary import Summary

# The descriptions were tuned on these. The captions' checks were too, and on other moments of all the videos.
TUNED_TVSUM = ("AwmHb44_ouw", "i3wAGJaaktw", "cjibtmSLxQ4", "WxtbjNsCQ8A", "VuWGsYPqAX8")
SHORT_VIDEOS = (
    "action/karma.mp4",
    "cameras/brightness_change.avi",
    "cameras/car_park.mp4",
    "footage/bottles_on_table.mp4",
    "footage/cockatoo.mp4",
    "footage/cyclist_selfie.mp4",
    "footage/marathon.mkv",
    "footage/rooftop_skyline.mp4",
    "footage/screencast_webcam.mp4",
    "footage/squirrel.mp4",
)
_KEYFRAMES_PER_TVSUM_VIDEO = 2
_KEYFRAMES_PER_SHORT_VIDEO = 3
_TILE, _COLUMNS, _ROWS = (448, 252), 3, 4

Sample = tuple[Path, str]
"""A keyframe's file, and its caption."""


def run(data: Path, output: Path) -> None:
    with (data / "tvsum-titles.tsv").open(encoding="utf-8") as file:
        tvsum = list(csv.DictReader(file, delimiter="\t"))
    samples: list[Sample] = []
    measurement.print_header("Video", "Its uploader's title", "Title", "Description", "Keywords")
    with keyclip.Engine() as engine:
        for row in tvsum:
            folder = output / row["video"]
            summary = engine.summarize(data / "tvsum" / f"{row['video']}.mp4", folder, reel=False)
            _print_description(summary, row["title"])
            if row["video"] not in TUNED_TVSUM:
                samples += _spread(summary, folder, _KEYFRAMES_PER_TVSUM_VIDEO)
        for name in SHORT_VIDEOS:
            folder = output / Path(name).stem
            duration_s = engine.extract_features(data / name).video.duration_s
            edges_s = np.linspace(0, duration_s, 2 * _KEYFRAMES_PER_SHORT_VIDEO + 1)
            clips = [{"start_s": start_s, "end_s": end_s} for start_s, end_s in pairwise(edges_s)]
            summary = engine.summarize(data / name, folder, reel=False, transcribe=False, clips=clips)
            _print_description(summary, "")
            samples += _spread(summary, folder, _KEYFRAMES_PER_SHORT_VIDEO)
    measurement.print_header("Number", "Keyframe", "Caption")
    for number, (path, caption) in enumerate(samples):
        measurement.print_row(number, path.relative_to(output), caption)
    draw_sheets([path for path, _ in samples], output)


def _print_description(summary: Summary, known_title: str) -> None:
    (video,) = summary.videos
    measurement.print_row(video.name, known_title, video.title, video.description, ", ".join(video.keywords))


def _spread(summary: Summary, folder: Path, count: int) -> Iterator[Sample]:
    """The first clip of each of `count` equal parts of the list."""
    for part in range(count):
        clip = summary.clips[part * len(summary.clips) // count]
        if clip.keyframe:
            yield folder / clip.keyframe.path, clip.caption or ""


def draw_sheets(pictures: Sequence[Path], output: Path) -> None:
    width, height = _TILE
    for first in range(0, len(pictures), _COLUMNS * _ROWS):
        sheet = Image.new("RGB", (_COLUMNS * width, _ROWS * height))
        for place, path in enumerate(pictures[first : first + _COLUMNS * _ROWS]):
            with Image.open(path) as picture:
                tile = ImageOps.contain(picture, (width - 4, height - 4))
            ImageDraw.Draw(tile).text((4, 0), str(first + place), "yellow", font_size=22, stroke_width=2, stroke_fill=0)
            sheet.paste(tile, (place % _COLUMNS * width, place // _COLUMNS * height))
        sheet.save(output / f"sheet-{first:03d}.png")
