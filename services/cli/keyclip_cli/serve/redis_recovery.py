"""Mends what a power cut does to Redis's append-only file."""

import os
import shutil
from pathlib import Path

from keyclip.schemas.job import now
from keyclip.storage.blobs import whole_file

_BLOCK_BYTES = 1 << 20
# The most zeros that a sound file ends in. Commands end in a line break. Redis 6's one file can end in a checksum.
_SOUND_ZEROS = {"appendonlydir/*.incr.aof": 0, "appendonly.aof": 8}


def trim_unwritten_ends(folder: Path) -> list[Path]:
    """Cut the zeros off files whose length reached the disk before their data. Returns copies of them as they were.

    Redis had confirmed none of that data, and itself drops a command or transaction that is left incomplete.
    """
    copies = []
    for pattern, sound_zeros in _SOUND_ZEROS.items():
        for path in sorted(folder.glob(pattern)):
            if path.stat().st_size - (written_bytes := _length_without_zeros(path)) > sound_zeros:
                copies.append(folder / f"damaged-{now():%Y%m%dT%H%M%S%f}-{path.name}")
                with path.open("rb") as original, whole_file(copies[-1]) as copy:
                    shutil.copyfileobj(original, copy)
                os.truncate(path, written_bytes)
    return copies


def _length_without_zeros(path: Path) -> int:
    with path.open("rb") as file:
        for start in reversed(range(0, path.stat().st_size, _BLOCK_BYTES)):
            file.seek(start)
            if written := file.read(_BLOCK_BYTES).rstrip(b"\0"):
                return start + len(written)
    return 0
