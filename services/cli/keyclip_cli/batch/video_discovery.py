"""Finds the videos in a folder, and counts what it passes over."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from keyclip.file_suffixes import SIDECAR_SUFFIXES
from keyclip.storage.output_folder import MANIFEST_PREFIX, OutputFolder

NOT_VIDEOS = "not videos"
# Where operating systems and network drives keep deleted files and previews.
_HIDDEN_NAMES = ("$recycle.bin", "system volume information", "__macosx", "@eadir", "#recycle")


def walk(folder: Path, suffixes: frozenset[str], passed_over: Counter[str]) -> Iterator[Path]:
    """In the order in which people count: clip2 before clip10. A folder that cannot be read is yielded itself."""
    seen: set[Path] = set()
    own: set[Path] = set()

    def inside(parent: Path) -> Iterator[Path]:
        try:
            seen.add(parent.resolve())
            own.update(
                parent / name for name in [*OutputFolder(parent).written, *OutputFolder(parent, "index").written]
            )
            entries = sorted(parent.iterdir(), key=_counting_order)
        except OSError:
            yield parent
            return
        for path in entries:
            if path in own or path.name.startswith(MANIFEST_PREFIX):
                passed_over["Keyclip's own"] += 1
            elif path.name.startswith(".") or path.name.lower() in _HIDDEN_NAMES:
                passed_over["hidden"] += 1
            elif path.is_dir():
                yield from () if path.resolve() in seen else inside(path)
            elif path.suffix.lower() in suffixes:
                yield path
            else:
                passed_over["sidecars" if path.suffix.lower() in SIDECAR_SUFFIXES else NOT_VIDEOS] += 1

    return inside(folder)


def _counting_order(path: Path) -> tuple[list[str], str]:
    return [
        part.zfill(20) if part.isdecimal() else part.casefold() for part in re.split(r"(\d+)", path.name)
    ], path.name
