"""A folder for one run's passing files."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from keyclip.settings import Settings


@contextmanager
def scratch_folder(settings: Settings) -> Iterator[Path]:
    """Not in the system's temporary folder, which is often memory: a long video's sound takes gigabytes."""
    (runs := settings.cache_dir / "runs").mkdir(mode=0o700, parents=True, exist_ok=True)
    # A run that was killed leaves its folder, and no longer holds the lock in it.
    with FileLock(runs / "lock"):
        for lock in runs.glob("*/lock"):
            with suppress(Timeout, FileNotFoundError), FileLock(lock, timeout=0):
                shutil.rmtree(lock.parent, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(dir=runs))
        held = FileLock(folder / "lock").acquire()
    with held:
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
