"""The kinds of job in the mix, and their videos. The report says how many of the pipeline's steps they ran."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image
from sklearn.datasets import load_sample_image

from harness.measurement import ffmpeg
from harness.slide_drawing import draw_slide

_SENTENCE = "A volcano erupts when hot lava rises through the rock."


@dataclass(frozen=True)
class JobKind:
    """Attributes:
    group: What the report counts it as.
    weight: How often it is drawn, against the others.
    videos: Their file names. A re-cut has none.
    options: As the API takes them. Those of a re-cut are changes.
    parent: The kind of job of which this is a re-cut.
    """

    group: str
    weight: int
    videos: tuple[str, ...] = ()
    options: dict[str, object] = field(default_factory=dict)
    parent: str | None = None


_BARE: dict[str, object] = {"captions": False, "transcribe": False, "reel": False}
KINDS = {
    "flower": JobKind("plain", 130, ("flower.mp4",), _BARE),
    "temple": JobKind("plain", 120, ("china.mp4",), _BARE | {"reel": True}),
    "events": JobKind("plain", 8, ("visit.mp4",), _BARE | {"preset": "events"}),
    "scenes": JobKind("plain", 5, ("scenes.mp4",), _BARE),
    "captions": JobKind("plain", 15, ("flower.mp4",), _BARE | {"captions": True, "beam_width": 1}),
    "talk": JobKind("speech", 45, ("talk.mp4",), _BARE | {"transcribe": True, "language": "en", "export": "notes"}),
    "pair": JobKind("combined", 50, ("flower.mp4", "china.mp4"), _BARE | {"reel": True}),
    "own clip": JobKind(
        "re-cut", 170, options={"clips": [{"start_s": 0.2, "end_s": 1.4, "caption": "A dahlia"}]}, parent="flower"
    ),
    "exports": JobKind("re-cut", 130, options={"export": "stills,chapters", "mute": True}, parent="temple"),
    "query": JobKind("re-cut", 25, options={"query": "an orange flower"}, parent="pair"),
    "post": JobKind("re-cut", 10, options={"reel": True, "aspect": "9:16", "music": "music.wav"}, parent="talk"),
}


def write_videos(folder: Path) -> None:
    """They are tiny, so that a small machine gets through many jobs."""

    def film(picture: str, seconds: int, filters: str, name: str, *second_input: object) -> None:
        still = ["-loop", 1, "-framerate", 10, "-i", folder / f"{picture}.png"]
        ffmpeg(*still, *second_input, "-t", seconds, "-filter_complex", filters, "-pix_fmt", "yuv420p", folder / name)

    for photo in ("flower", "china"):
        Image.fromarray(load_sample_image(f"{photo}.jpg")).save(folder / f"{photo}.png")
        film(photo, 2, "crop=560:316:20*t:40,scale=320:180", f"{photo}.mp4")
    passing = "[0]scale=320:180[scene];[1]scale=60:60[visitor];[scene][visitor]overlay=100*(t-3):100"
    film("china", 8, passing, "visit.mp4", "-i", folder / "flower.png")
    cutting = "[0]scale=320:180[first];[1]scale=320:180[second];[first][second]overlay=enable='gte(t,4.3)'"
    film("china", 8, cutting, "scenes.mp4", "-i", folder / "flower.png")
    Image.fromarray(draw_slide("Volcanoes", ["Lava rises", "Ash falls"], 360)).save(folder / "slide.png")
    subprocess.run(["espeak-ng", "-s", "150", "-w", folder / "voice.wav", _SENTENCE], check=True)
    film("slide", 5, "[1]apad", "talk.mp4", "-i", folder / "voice.wav")
    ffmpeg("-f", "lavfi", "-i", "sine=220:beep_factor=4:duration=6", folder / "music.wav")
