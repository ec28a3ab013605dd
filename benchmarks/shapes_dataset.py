"""Pictures of coloured shapes in places, with their sentences."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw

from keyclip_captioner.word_splitting import join_words

SIDE_PX = 256
_COLOURS = {"red": (215, 40, 40), "green": (40, 160, 60), "blue": (45, 80, 220), "yellow": (240, 200, 20)}
_SIDES_AND_TURN = {"circle": (60, 0), "square": (4, 0), "triangle": (3, 0), "diamond": (4, 45)}
_PLACES = {"top left": (0, 0), "top right": (1, 0), "bottom left": (0, 1), "bottom right": (1, 1)}


@dataclass(frozen=True)
class Scene:
    picture: Image.Image
    sentence: str
    outlines: list[tuple[str, Image.Image]]
    """Each shape's name and mask, in the sentence's order."""


def draw_scene(seed: int, most_shapes: int = 2) -> Scene:
    chance = random.Random(seed)
    picture = Image.new("RGB", (SIDE_PX, SIDE_PX), (chance.randint(215, 250),) * 3)
    phrases, outlines = [], []
    for place in sorted(chance.sample(list(_PLACES), chance.randint(1, most_shapes)), key=list(_PLACES).index):
        colour, shape = chance.choice(list(_COLOURS)), chance.choice(list(_SIDES_AND_TURN))
        radius_px = chance.randint(34, 48)
        x, y = (half * SIDE_PX // 2 + chance.randint(radius_px, SIDE_PX // 2 - radius_px) for half in _PLACES[place])
        mask = Image.new("L", picture.size)
        ImageDraw.Draw(mask).regular_polygon((x, y, radius_px), *_SIDES_AND_TURN[shape], fill=255)
        picture.paste(tuple(level + chance.randint(-15, 15) for level in _COLOURS[colour]), mask=mask)
        phrases.append(f"a {colour} {shape} at the {place}")
        outlines.append((shape, mask))
    return Scene(picture, join_words(" and ".join(phrases).split()), outlines)


def write_dataset(folder: Path, seeds: Sequence[int], most_shapes: int = 2) -> Path:
    """JPEGs, and the COCO file that lists them."""
    folder.mkdir(parents=True, exist_ok=True)
    annotations = []
    for seed in seeds:
        scene = draw_scene(seed, most_shapes)
        scene.picture.save(folder / f"{seed}.jpg", quality=90)
        annotations.append({"id": seed, "image_id": seed, "caption": scene.sentence})
    images = [{"id": seed, "file_name": f"{seed}.jpg"} for seed in seeds]
    (folder / "captions.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    return folder / "captions.json"
