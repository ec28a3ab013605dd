"""The format of a trained captioner's folder. Light to import."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from keyclip.errors import KeyclipError, describe_invalid
from keyclip.storage.blobs import file_sha256

FORMAT = 1
MANIFEST_FILE = "captioner.json"
NETWORK_FILE = "network.weights.h5"
ENCODER_FILE = "encoder.weights.h5"
TRAINING_FOLDER = "training"

EncoderName = Literal["inception-v3", "small"]


class CaptionerManifest(BaseModel):
    """Written last. Its checksums show that the weights beside it are whole, and belong with its words."""

    format: int = FORMAT
    encoder: EncoderName
    units: Annotated[int, Field(ge=2)]
    max_words: PositiveInt
    epoch: PositiveInt
    sha256: dict[str, str]
    words: Annotated[list[str], Field(min_length=1)]


def weights_files(encoder: EncoderName) -> list[str]:
    return [NETWORK_FILE] if encoder == "small" else [NETWORK_FILE, ENCODER_FILE]


def read_manifest(folder: Path) -> CaptionerManifest:
    """Refuses a folder that could not be served."""
    try:
        fields = json.loads((folder / MANIFEST_FILE).read_bytes())
        if isinstance(fields, dict) and fields.get("format") != FORMAT:
            raise unusable(f"Its format is {fields.get('format')}, and this version of Keyclip reads format {FORMAT}.")
        manifest = CaptionerManifest.model_validate(fields)
    except FileNotFoundError:
        if (folder / TRAINING_FOLDER).is_dir():
            raise unusable("Its training has not finished. Run the same `keyclip train-captioner` again.") from None
        raise unusable(
            f"Its folder has neither {MANIFEST_FILE}, from `keyclip train-captioner`, nor a hub model's config.json."
        ) from None
    except ValidationError as error:
        raise unusable(f"Its {MANIFEST_FILE} is wrong: {describe_invalid(error)}") from None
    except ValueError:
        raise unusable(f"Its {MANIFEST_FILE} is not JSON.") from None
    for name in weights_files(manifest.encoder):
        if not (folder / name).is_file():
            raise unusable(f"Its {name} is missing. Copy every file at the top of the folder.")
        if file_sha256(folder / name) != manifest.sha256.get(name):
            raise unusable(f"Its {name} is damaged, or from another training. Copy it again, or resume the training.")
    return manifest


def unusable(cause: str) -> KeyclipError:
    return KeyclipError("model_unavailable", f"The captioner cannot be used. {cause}")
