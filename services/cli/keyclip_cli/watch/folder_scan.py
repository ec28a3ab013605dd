"""Lists a recorder's files. Polling works on network shares too, and a whole file is known only by waiting anyway."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from keyclip.file_suffixes import VIDEO_SUFFIXES
from keyclip.video_discovery import walk
from keyclip_cli.watch.ledger import SeenFile


def scan_folder(folder: Path, output: Path) -> Iterator[SeenFile]:
    for path in walk(folder, VIDEO_SUFFIXES, Counter(), left_out=output):
        if file := seen_file(folder, path):
            yield file


def seen_file(folder: Path, path: Path) -> SeenFile | None:
    """None if it has gone. A folder that cannot be read counts as a file, so that it is reported."""
    with suppress(OSError):
        status = path.stat()
        return SeenFile(
            path.relative_to(folder).as_posix(), f"{status.st_size}-{status.st_mtime_ns}", status.st_mtime_ns
        )
    return None
