"""Files' SHA-256, read once for as long as a file stays untouched."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from keyclip.settings import Settings
from keyclip.storage.blobs import whole_file
from keyclip.storage.file_change_guard import file_version, open_pinned

# A smaller file is hashed in less time than it takes to store the answer.
_STORED_FROM_BYTES = 20_000_000
# File systems keep times in steps, FAT's the longest. Within one step, a file can change and keep its times.
_TIME_STEP_NS = 2 * 10**9
_MOST_KNOWN = 10_000

_known: dict[Path, str] = {}


def remembered_sha256(path: Path, settings: Settings) -> str:
    """Raises if the file changes meanwhile."""
    with open_pinned(path) as file:
        version = file_version(file.fileno())
        name = hashlib.sha256(ascii([path.resolve(), version]).encode()).hexdigest()
        note = settings.artifact_cache_dir / "features" / "digests" / name
        if known := _known.get(note):
            return known
        if len(_known) >= _MOST_KNOWN:  # An engine can live for months.
            _known.clear()
        with suppress(OSError):
            return _known.setdefault(note, note.read_text())
        is_settled = abs(time.time_ns() - version.changed_ns) > _TIME_STEP_NS
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if is_settled:
        _known[note] = digest
        if version.size_bytes >= _STORED_FROM_BYTES:
            with suppress(OSError):  # On a full disk, the file is only read again next time.
                settings.artifact_cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
                with whole_file(note) as stored:
                    stored.write(digest.encode())
    return digest
