"""Makes noisy fixed-camera video with events at known times, and counts how many a summary found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from keyclip.arrays import Pixels
from keyclip.schemas.summary import Clip

SIZE = (480, 270)
FPS = 5


@dataclass(frozen=True)
class PlantedEvent:
    start_s: float
    end_s: float
    size_px: tuple[int, int]
    colour: tuple[int, int, int]
    path_px: tuple[tuple[float, float], tuple[float, float]]

    def overlaps(self, clip: Clip) -> bool:
        return clip.start_s < self.end_s and self.start_s < clip.end_s


def plan_events(duration_s: int, count: int, seed: int) -> list[PlantedEvent]:
    """Each lasts 2 to 20 s. They are 3% to 12% of the picture wide, and one in five stands still."""
    rng, share_s, events = np.random.default_rng(seed), duration_s / count, []
    for index in range(count):
        length_s = rng.uniform(2, 20)
        start_s = index * share_s + rng.uniform(4, share_s - length_s - 4)
        width = int(rng.uniform(0.03, 0.12) * SIZE[0])
        first, last = (tuple(rng.uniform(0.1, 0.9, 2) * SIZE) for _ in range(2))
        red, green, blue = rng.integers(0, 256, 3).tolist()
        path_px = (first, first if rng.random() < 0.2 else last)
        events.append(PlantedEvent(start_s, start_s + length_s, (width, int(width * 1.6)), (red, green, blue), path_px))
    return events


def frames(duration_s: int, events: Sequence[PlantedEvent], seed: int) -> Iterator[Pixels]:
    """A yard with sensor noise, swaying leaves, drifting daylight and a burnt-in clock."""
    rng = np.random.default_rng(seed)
    yard = cv2.resize(rng.integers(70, 170, (9, 16, 3), np.uint8), SIZE, interpolation=cv2.INTER_CUBIC)
    yard = cv2.add(yard, cv2.resize(rng.integers(0, 30, (68, 120, 3), np.uint8), SIZE))
    leaves = cv2.resize(rng.integers(0, 2, (24, 32, 1), np.uint8) * np.array([60, 130, 40], np.uint8), (128, 96)) + 20
    noise = rng.normal(0, 7, (2 * SIZE[1], 2 * SIZE[0], 3)).astype(np.int16)
    for index in range(duration_s * FPS):
        at_s, picture = index / FPS, yard.copy()
        sway_x, sway_y = (8 + rng.normal(0, 1.5 + np.sin(at_s / 7), 2)).clip(0, 16).astype(int)
        picture[:80, -112:] = leaves[sway_y : sway_y + 80, sway_x : sway_x + 112]
        for event in events:
            if event.start_s <= at_s < event.end_s:
                done = (at_s - event.start_s) / (event.end_s - event.start_s)
                x, y = (round(first + done * (last - first)) for first, last in zip(*event.path_px, strict=True))
                cv2.ellipse(
                    picture, (x, y), (event.size_px[0] // 2, event.size_px[1] // 2), 0, 0, 360, event.colour, -1
                )
        picture = cv2.convertScaleAbs(picture, alpha=1 + 0.2 * np.sin(at_s / 150))
        left, top = rng.integers(0, SIZE)
        picture = (picture + noise[top : top + SIZE[1], left : left + SIZE[0]]).clip(0, 255).astype(np.uint8)
        clock = f"12:{int(at_s) // 60 % 60:02d}:{int(at_s) % 60:02d}"
        yield cv2.putText(picture, clock, (8, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255))


def count_found(events: Sequence[PlantedEvent], clips: Sequence[Clip]) -> tuple[int, int]:
    """Events that some clip shows, and clips that show no event."""
    found = sum(any(event.overlaps(clip) for clip in clips) for event in events)
    return found, sum(not any(event.overlaps(clip) for event in events) for clip in clips)
