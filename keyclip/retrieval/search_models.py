"""The models that searching and indexing need, each loaded at its first use."""

import io
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from keyclip.arrays import Floats, Pixels
from keyclip.errors import KeyclipError, given
from keyclip.models.conversion import converted_folder
from keyclip.models.registry import load_model
from keyclip.retrieval.query import Query, encode_query
from keyclip.schemas.search import Search
from keyclip.settings import Settings

# Pillow knows others, some of which it hands to outside programs.
_PICTURE_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")
_NO_PICTURE = "The picture cannot be read. Give a whole JPEG, PNG, WebP, AVIF, GIF, BMP or TIFF file."

_turn = threading.Lock()


class SearchModels:
    """Threads may share these."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def fetch(self) -> None:
        """So that a later search by words needs no network."""
        converted_folder("text_encoder", self._settings)
        converted_folder("text_embedder", self._settings)

    def encode(self, search: Search) -> Query:
        if search.picture is not None:
            rgb = _pixels(search.picture, self._settings.max_pixels)
            with _turn:
                return Query(self._load("image_encoder")(rgb))
        with _turn, ThreadPoolExecutor(1) as beside:  # Both load at once.
            text_encoder, text_embedder = beside.submit(self._load, "text_encoder"), self._load("text_embedder")
            return encode_query(given(search.text), text_encoder.result(), text_embedder)

    def embed(self, texts: Sequence[str]) -> Floats:
        """Most videos have no written text, and need no model here."""
        if not texts:
            return np.zeros((0, 0), np.float32)
        with _turn:
            text_embedder = self._load("text_embedder")
        rows: Floats = text_embedder(texts)
        return rows

    def _load(self, name: str) -> Any:
        return load_model(name, self._settings)


def _pixels(picture: bytes, most_pixels: int) -> Pixels:
    from keyclip.media.still_picture import PICTURE_ERRORS, decode_picture

    try:
        return np.asarray(decode_picture(io.BytesIO(picture), _PICTURE_FORMATS, most_pixels))
    except PICTURE_ERRORS:
        raise KeyclipError("invalid_picture", _NO_PICTURE) from None
