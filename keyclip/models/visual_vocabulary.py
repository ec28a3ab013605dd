"""A general list of things, places and activities, with the image-text model's vector for each.

Run as a program, it computes those vectors, so that no worker holds the text encoder only for that.
"""

import hashlib
import json
import subprocess
import sys
import tomllib
from importlib.resources import files
from pathlib import Path

import numpy as np
from filelock import FileLock

from keyclip.arrays import Floats
from keyclip.errors import KeyclipError
from keyclip.models.conversion import converted_folder
from keyclip.schemas.topics import Term
from keyclip.settings import Settings
from keyclip.storage.blobs import whole_file


class VisualVocabulary:
    def __init__(self, settings: Settings) -> None:
        path = fetch_vectors(settings)
        config = json.loads(path.with_name("config.json").read_bytes())
        self._scale, self._bias = config["logit_scale"], config["logit_bias"]
        self._vectors = np.load(path)
        self.terms = _read_terms()

    def logits(self, image_vectors: Floats) -> Floats:
        """The log odds that each term fits, in the last axis."""
        logits: Floats = self._scale * (image_vectors.astype(np.float32) @ self._vectors.T) + self._bias
        return logits


def fetch_vectors(settings: Settings) -> Path:
    """They are kept with the converted text encoder, and computed at their first use."""
    path = _vectors_path(settings)
    if path.exists():
        return path
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            print("Preparing the visual vocabulary for this machine. This happens once.", file=sys.stderr)
            given = settings.model_dump_json(include={"cache_dir", "image_text_model", "precision"})
            command = [sys.executable, "-P", "-m", __name__, given]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode:
                cause = result.stderr.strip().rpartition("\n")[2]
                raise KeyclipError("model_unavailable", f"The visual vocabulary cannot be prepared: {cause}")
    return path


def _read_terms() -> list[Term]:
    lists = tomllib.loads((files("keyclip.models") / "visual_vocabulary.toml").read_text("utf-8"))
    return [
        Term.model_validate({"kind": kind, "phrase": " ".join(phrase.split())})
        for kind, listed in lists.items()
        for phrase in listed.split(",")
    ]


def _vectors_path(settings: Settings) -> Path:
    phrases_id = hashlib.sha256(repr([term.phrase for term in _read_terms()]).encode()).hexdigest()[:16]
    return converted_folder("text_encoder", settings) / f"vocabulary-{phrases_id}-{settings.precision}.npy"


def _write_vectors(settings: Settings) -> None:
    from keyclip.models.text_encoder import TextEncoder

    vectors = TextEncoder(settings)([term.phrase for term in _read_terms()])
    with whole_file(_vectors_path(settings)) as file:
        np.save(file, vectors.astype(np.float32))


if __name__ == "__main__":
    _write_vectors(Settings.model_validate_json(sys.argv[1]))
