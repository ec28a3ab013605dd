"""Array types, and the one format in which arrays are stored: .npz without pickles."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Pixels = NDArray[Any]
"""Unsigned bytes, height x width, or height x width x RGB. OpenCV's stubs allow no narrower type."""
Arrays = dict[str, NDArray[Any]]


def save_arrays(file: BinaryIO, arrays: Mapping[str, NDArray[Any]], *, compress: bool = False) -> None:
    (np.savez_compressed if compress else np.savez)(file, allow_pickle=False, **arrays)


def pack_arrays(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    buffer = io.BytesIO()
    save_arrays(buffer, arrays)
    return buffer.getvalue()


def load_arrays(source: Path | BinaryIO) -> Arrays:
    with np.load(source, allow_pickle=False) as stored:
        return dict(stored)


def runs(mask: Mask) -> list[tuple[int, int]]:
    """The half-open stretches in which `mask` is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def unit_rows(rows: Floats) -> Floats:
    wide = rows.astype(np.float32)
    unit: Floats = wide / np.maximum(np.linalg.norm(wide, axis=-1, keepdims=True), 1e-9)
    return unit
