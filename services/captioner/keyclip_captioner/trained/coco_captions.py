"""Reads COCO's caption format, as its many exporters write it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ValidationError

from keyclip.errors import KeyclipError
from keyclip_captioner.trained.vocabulary import MAX_WORDS
from keyclip_captioner.word_splitting import split_words

# 7, 7.0 and "7" are one id.
_Id = Annotated[int | str, AfterValidator(lambda given: str(given).strip())]


class _Image(BaseModel):
    id: _Id
    file_name: str


class _Annotation(BaseModel):
    image_id: _Id
    caption: str | None


class _Coco(BaseModel):
    images: list[_Image]
    annotations: list[_Annotation]


def dataset_error(detail: str) -> KeyclipError:
    return KeyclipError("invalid_dataset", detail)


def read_captions(path: Path, images: Path, warn: Callable[[str], object]) -> dict[Path, list[str]]:
    """Each picture's captions. Whatever is left out or cut gets a warning."""
    coco = _parse(path)
    files: dict[_Id, Path] = {}
    for image in coco.images:
        file = images / image.file_name.replace("\\", "/")
        if files.setdefault(image.id, file) != file:
            raise dataset_error(f"{path}: the id {image.id} is given to both {files[image.id]} and {file}.")

    captions: dict[Path, list[str]] = {}
    strays, empty, long = [], [], []
    for annotation in coco.annotations:
        length = len(split_words(annotation.caption or ""))
        if annotation.image_id not in files:
            strays.append(annotation.image_id)
        elif not annotation.caption or not length:
            empty.append(annotation.image_id)
        else:
            captions.setdefault(files[annotation.image_id], []).append(annotation.caption)
            if length > MAX_WORDS:
                long.append(annotation.image_id)
    for ids, what in (
        (strays, "Captions left out, as `images` lacks their image_id"),
        (empty, "Captions left out, as they have no words"),
        (long, f"Captions cut to {MAX_WORDS} words"),
        ([name for name, file in files.items() if file not in captions], "Pictures left out, as they have no caption"),
    ):
        if ids:
            warn(f"{what}: {len(ids)}, the first with the image id {ids[0]}.")
    if not captions:
        raise dataset_error(f"{path} has no picture with a caption.")
    return captions


def _parse(path: Path) -> _Coco:
    try:
        return _Coco.model_validate(json.loads(path.read_bytes()))  # Given bytes, it knows BOMs and UTF-16.
    except UnicodeDecodeError as error:
        raise dataset_error(f"{path} is not UTF-8, at byte {error.start}. Save it as that.") from None
    except json.JSONDecodeError as error:
        raise dataset_error(f"{path} is not JSON: {error}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"][:3])
        cause = "is missing" if problem["type"] == "missing" else "has the wrong type"
        raise dataset_error(
            f"{path}: {place[1:] or 'the top level'} {cause}. COCO's caption format has `images`, each with `id` and "
            "`file_name`, and `annotations`, each with `image_id` and `caption`."
        ) from None
