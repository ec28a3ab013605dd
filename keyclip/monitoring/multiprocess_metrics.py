"""The folder in which processes count, and from which one of them serves all their counts."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from prometheus_client import CollectorRegistry, values
from prometheus_client.multiprocess import MultiProcessCollector

from keyclip.monitoring.resource_metrics import MachineCollector, ServicesCollector

_PREFIX = "keyclip-metrics-"


@contextmanager
def private_folder() -> Iterator[Path]:
    """Its lock tells it from the folders of killed services, which are removed here."""
    for other in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError), _locked(other):
            shutil.rmtree(other)
    # It gets its name once it is locked, or a service that starts at the same moment could remove it.
    unnamed = Path(tempfile.mkdtemp())
    with _locked(unnamed):
        folder = unnamed.rename(unnamed.with_name(_PREFIX + unnamed.name))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def enrol(service: str, folder: Path) -> None:
    """Have this process and its descendants measured as `service`."""
    (folder / f"{service}.pid").write_text(str(os.getpid()))


def count_in(folder: Path, slot: str) -> None:
    """Metrics made from now on go to the slot's files. A dead process's successor counts on in the same ones."""
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
    values.ValueClass = values.MultiProcessValue(lambda: slot)  # type: ignore[no-untyped-call]


def registry_of(folder: Path) -> CollectorRegistry:
    registry = CollectorRegistry()
    MultiProcessCollector(registry, str(folder))  # type: ignore[no-untyped-call]
    registry.register(ServicesCollector(folder))
    registry.register(MachineCollector())
    return registry
