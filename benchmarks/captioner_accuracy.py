"""Trains the paper's captioner on shapes, and scores it on pictures that it has not seen."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.shapes_dataset import Scene, draw_scene, write_dataset
from harness import measurement
from harness.servers import KEYCLIP
from keyclip.settings import Settings
from keyclip_captioner.trained.model_format import read_manifest
from keyclip_captioner.trained.trained_captioner import TrainedCaptioner
from keyclip_captioner.trained.training_plots import plot_attention

_PICTURES, _UNSEEN_PICTURES = 2000, 300
_OPTIONS = ["--encoder=small", "--units=128", "--batch-size=32", "--learning-rate=0.003", "--epochs=10"]


@dataclass(frozen=True)
class Score:
    exact: float
    peak_on_shape: float
    """The share of shapes whose word has its strongest attention in a cell that the shape reaches into."""
    attention_on_shape: float
    even_attention_on_shape: float
    """What attention that is spread evenly would get."""


def score(captioner: TrainedCaptioner, scenes: Sequence[Scene]) -> Score:
    """A shape that the caption does not name in its turn counts as missed by the attention."""
    captions = captioner.caption([scene.picture for scene in scenes], [1])[1]
    shapes = []
    for scene in scenes:
        words, maps = captioner.attend(scene.picture, 1)
        positions = [index for index, word in enumerate(scene.sentence.split()) if word in dict(scene.outlines)]
        for position, (name, mask) in zip(positions, scene.outlines, strict=True):
            reached = np.asarray(mask.reduce(mask.width // maps.shape[1])) > 0
            if words[position : position + 1] == [name]:
                shapes.append((reached.flat[maps[position].argmax()], maps[position][reached].sum(), reached.mean()))
            else:
                shapes.append((0, 0, reached.mean()))
    exact = fmean(caption == scene.sentence for caption, scene in zip(captions, scenes, strict=True))
    return Score(exact, *np.mean(shapes, axis=0).tolist())


def run(scratch: Path, keep_in: Path | None = None) -> Score:
    """`keep_in` gets the loss plot, and the attention for the first unseen picture with two shapes."""
    captions, folder = write_dataset(scratch / "shapes", range(_PICTURES)), scratch / "captioner"
    command = [*KEYCLIP, "train-captioner", str(captions), f"--output={folder}", *_OPTIONS]
    environment = os.environ | {"KEYCLIP_CACHE_DIR": str(scratch / "cache")}
    training_s = measurement.wall_s(lambda: subprocess.run(command, env=environment, check=True))
    captioner = TrainedCaptioner(folder, read_manifest(folder), Settings())
    unseen = [draw_scene(seed) for seed in range(_PICTURES, _PICTURES + _UNSEEN_PICTURES)]
    result = score(captioner, unseen)
    if keep_in:
        keep_in.mkdir(parents=True, exist_ok=True)
        picture = next(scene.picture for scene in unseen if len(scene.outlines) == 2)
        (keep_in / "attention.png").write_bytes(plot_attention(picture, *captioner.attend(picture, 1)))
        shutil.copy(folder / "training/loss.png", keep_in)
    measurement.print_header(
        "Training, s", "Exact, %", "Peak on the shape, %", "Attention on it, %", "If spread evenly, %"
    )
    measurement.print_row(training_s, *(100 * share for share in astuple(result)))
    return result
