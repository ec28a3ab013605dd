"""Whether a clip wins against a copy of itself with shake added."""

from collections.abc import Sequence
from pathlib import Path

import keyclip
from harness import measurement

_LENGTH_S = 8
# How far the window moves from the middle, as a share of the room that it has. That is 5% of the picture each way.
_SHAKES = {
    "Jitter": ("2*random(0)-1", "2*random(0)-1"),
    "Bobbing": ("0.3*sin(7*t)", "sin(13*t)"),
    "Slight tremor": ("0.25*sin(23*t)", "0.25*sin(31*t+1)"),
}


def run(videos: Sequence[Path], scratch: Path) -> None:
    lost: dict[str, list[str]] = {name: [] for name in _SHAKES}
    with keyclip.Engine() as engine:
        for video in videos:
            steady = _copy(video, scratch / "steady.mp4", ("0", "0"))
            for name, moves in _SHAKES.items():
                shaken = _copy(video, scratch / "shaken.mp4", moves)
                summary = engine.summarize([shaken, steady], duration=5, max_clips=1, captions=False, transcribe=False)
                lost[name] += [video.name] * (summary.clips[0].video == 0)
    measurement.print_header("Shake", "The steady one wins", "It loses in")
    for name, names in lost.items():
        measurement.print_row(name, f"{len(videos) - len(names)} of {len(videos)}", ", ".join(names))


def _copy(video: Path, path: Path, moves: tuple[str, str]) -> Path:
    window = f"crop=iw*0.9:ih*0.9:'iw*0.05*(1+{moves[0]})':'ih*0.05*(1+{moves[1]})',scale=640:-2,setsar=1"
    measurement.ffmpeg("-i", video, "-t", _LENGTH_S, "-an", "-vf", window, "-preset", "ultrafast", "-crf", 20, path)
    return path
