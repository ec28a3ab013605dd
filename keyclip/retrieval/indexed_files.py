"""Which files under some paths are indexed, and how to tell cheaply that one has changed."""

import os
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from keyclip.file_suffixes import SOUND_SUFFIXES, TRANSCRIPT_SUFFIXES, VIDEO_SUFFIXES
from keyclip.local_video_paths import LocalVideo
from keyclip.options import Options
from keyclip.pipeline.recipe import digest
from keyclip.settings import Settings
from keyclip.storage.checksums import remembered_sha256
from keyclip.transcripts.pairing import recording_name
from keyclip.transcripts.sidecars import sidecars_of
from keyclip.video_discovery import walk, without_sidecars

NO_VIDEO_AFTER_ALL = "still_image"
"""A file in a folder that fails with this code is passed over in silence."""

_SUFFIXES = VIDEO_SUFFIXES | SOUND_SUFFIXES | TRANSCRIPT_SUFFIXES
# Within one step of a file system's clock, a file can change and keep its times.
_TIME_STEP_S = 2


def files_at(paths: Iterable[Path]) -> list[Path]:
    """Those that `summarize` would take. A file that is named outright may be of any kind, or missing."""
    found = []
    for path in paths:
        is_folder = os.path.isdir(path)  # noqa: PTH112 - pathlib raises where it is forbidden.
        files = walk(path, _SUFFIXES, Counter()) if is_folder else [path]
        found += [LocalVideo(file, path, is_found=is_folder) for file in files]
    return list(dict.fromkeys(video.path for video in without_sidecars(found, Options(), Counter(), combine=False)))


def checksums(path: Path, settings: Settings) -> list[str]:
    """Of a file, and then of its sidecars."""
    return [remembered_sha256(file, settings) for file in (path, *sidecars_of(path))]


class Signatures:
    """For one run, as it lists each folder once."""

    def __init__(self, made_with: str) -> None:
        self._made_with, self._transcripts_in = made_with, cache(_transcripts_in)

    def of(self, path: Path) -> str:
        """Changes whenever the file or a sidecar may have. It is empty if one has only just been written."""
        beside, start = self._transcripts_in(path.parent), recording_name(path.name)
        stats = [path.stat()]
        for _, transcript in beside[bisect_left(beside, (start,)) : bisect_left(beside, (f"{start}\U0010ffff",))]:
            with suppress(OSError):
                stats.append(transcript.stat())
        if any(abs(time.time() - stat.st_ctime) <= _TIME_STEP_S for stat in stats):
            return ""
        return digest([(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats], self._made_with)


def _transcripts_in(folder: Path) -> list[tuple[str, Path]]:
    with suppress(OSError):
        return sorted(
            (path.name.casefold(), path) for path in folder.iterdir() if path.suffix.lower() in TRANSCRIPT_SUFFIXES
        )
    return []
