"""Makes a camera's day as one-minute files: planted events, changes of light and rain, all at known times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import batched
from pathlib import Path
from typing import Literal, get_args

import av
import cv2
import numpy as np

from benchmarks.planted_events import FPS, SIZE, PlantedEvent, frames, plan_events
from keyclip.arrays import Pixels

FILE_S = 60
Weather = Literal["night mode", "infrared", "exposure", "cloud", "lamp", "floodlight", "rain"]


@dataclass(frozen=True)
class Spell:
    kind: Weather
    start_s: float
    end_s: float
    centre_px: tuple[int, int]


def plan_visible_events(duration_s: int, count: int, seed: int) -> list[PlantedEvent]:
    """Each is dark or bright, as one of the yard's own grey could not be seen in night mode."""
    return [
        replace(event, colour=(red // 6 + shift, green // 6 + shift, blue // 6 + shift))
        for event in plan_events(duration_s, count, seed)
        for red, green, blue in [event.colour]
        for shift in [210 * (red % 2)]
    ]


def plan_spells(duration_s: int, every_s: int, seed: int) -> list[Spell]:
    """One in each such stretch, of every kind in turn. They take no notice of the events."""
    rng, kinds, spells = np.random.default_rng([seed, 1]), get_args(Weather), []
    for index in range(duration_s // every_s):
        length_s = rng.uniform(10, 0.7 * every_s)
        start_s = index * every_s + rng.uniform(0, every_s - length_s)
        x, y = (rng.uniform(0.2, 0.8, 2) * SIZE).astype(int).tolist()
        spells.append(Spell(kinds[index % len(kinds)], start_s, start_s + length_s, (x, y)))
    return spells


def write_day(
    folder: Path, start: datetime, duration_s: int, events: Sequence[PlantedEvent], spells: Sequence[Spell], seed: int
) -> None:
    folder.mkdir(parents=True)
    pictures = with_spells(frames(duration_s, events, seed), spells, seed)
    for number, own in enumerate(batched(pictures, FILE_S * FPS, strict=False)):
        name = f"{start + timedelta(seconds=number * FILE_S):%Y%m%d_%H%M%S}.mp4"
        with av.open(folder / name, "w") as container:
            stream = container.add_stream("libx264", FPS, {"preset": "ultrafast", "crf": "28", "g": str(2 * FPS)})
            stream.cctx.width, stream.cctx.height = SIZE
            for picture in own:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            container.mux(stream.encode(None))


def with_spells(pictures: Iterator[Pixels], spells: Sequence[Spell], seed: int, fps: int = FPS) -> Iterator[Pixels]:
    rng, waiting = np.random.default_rng([seed, 2]), list(reversed(spells))
    for index, picture in enumerate(pictures):
        at_s = index / fps
        if waiting and at_s >= waiting[-1].end_s:
            waiting.pop()
        yield _under(waiting[-1], picture, at_s, rng) if waiting and at_s >= waiting[-1].start_s else picture


def _under(spell: Spell, picture: Pixels, at_s: float, rng: np.random.Generator) -> Pixels:
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in SIZE), sparse=True)
    from_centre = ((x - spell.centre_px[0]) ** 2 + (y - spell.centre_px[1]) ** 2) / SIZE[0] ** 2
    done = (at_s - spell.start_s) / (spell.end_s - spell.start_s)
    match spell.kind:
        case "night mode" | "infrared":
            # Under infrared, surfaces reflect quite otherwise, which no change of tone can undo.
            grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) if spell.kind == "night mode" else picture[..., 2]
            picture, gain = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), 0.8 * np.exp(-2 * from_centre)
        case "exposure":
            return cv2.convertScaleAbs(picture, alpha=1.35, beta=-10)
        case "cloud":
            gain = 1 - 0.45 * np.exp(-(((x + y / 2) / SIZE[0] - 3.2 * done + 0.95) ** 2) / 0.12)
        case "lamp":
            gain = 1 + 0.7 * np.exp(-from_centre / 0.03)
        case "floodlight":
            gain = 1 + 0.4 * (from_centre < 0.04)
        case "rain":
            for left, top in (rng.random((250, 2)) * SIZE).astype(int).tolist():
                cv2.line(picture, (left, top), (left + 2, top + 10), (200, 200, 210))
            return picture
    return np.asarray((picture * gain[..., None].astype(np.float32)).clip(0, 255), np.uint8)
