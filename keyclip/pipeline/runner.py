"""What a service offers to a driver, and the one way in which a driver runs a step."""

import ctypes
import errno
import gc
import logging
import os
from dataclasses import dataclass
from importlib import import_module
from typing import BinaryIO, TypeVar

from keyclip.errors import DISK_FULL, Failure, KeyclipError
from keyclip.pipeline.table import part
from keyclip.pipeline.task import Outcome, TaskId
from keyclip.schemas.job import JobRecord, Service
from keyclip.schemas.source import Source
from keyclip.settings import Settings, limit_library_threads
from keyclip.storage.blobs import BlobStore, Handoff
from keyclip.storage.in_place import open_source

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    settings: Settings
    blobs: BlobStore
    feature_cache: BlobStore
    handoff: Handoff

    def open_video(self, source: Source) -> BinaryIO:
        if source.location:
            return open_source(source.location, source.fingerprint, self.settings)
        try:
            return self.blobs.open(source.key)
        except FileNotFoundError:
            raise KeyclipError("video_missing", "The video has gone from the store. Submit it again.") from None

    def read_cached(self, key: str | None) -> bytes:
        try:
            return self.feature_cache.read(given(key))
        except FileNotFoundError:
            detail = "What was measured of the video has gone from the store. Submit the video again."
            raise KeyclipError("features_missing", detail) from None

    def discard_scratch(self, job: JobRecord) -> None:
        self.blobs.delete_under(job.scratch_key)
        self.handoff.delete_under(job.scratch_key)


class Worker:
    """A service's `steps` module, loaded. It has a function per phase, and `load`, which readies its models."""

    def __init__(self, service: Service, context: Context) -> None:
        self.service, self.context = service, context
        limit_library_threads()
        # Waiting threads of OpenBLAS, and of PyTorch's OpenMP, would spin on cores that other steps need.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
        gc.disable()  # Loading makes a million objects that all stay, and the collector would keep walking them.
        self._steps = import_module(f"{_package(service)}.steps")
        self.load_error: Exception | None = None
        self.load()
        gc.freeze()
        gc.enable()

    def load(self) -> None:
        try:
            self._steps.load(self.context.settings)
            self.load_error = None
        except Exception as error:  # Kept for the jobs to report. Raised here, it would only restart the process.
            self.load_error = error

    def run(self, job: JobRecord, step: TaskId) -> Outcome:
        """Run a step. An error becomes the job's failure."""
        try:
            if self.load_error:
                self.load()
            if self.load_error:
                raise self.load_error
            outcome: Outcome = getattr(self._steps, step.phase)(self.context, job, part(job, step.index))
        except KeyclipError as error:
            return Outcome(failure=error.failure)
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                return Outcome(failure=DISK_FULL)
            log.exception("Job %s failed in its %s step", job.id, step.phase)
            detail = f"Keyclip failed in the {step.phase} step. Its log has the cause, under job {job.id}."
            return Outcome(failure=Failure(code="internal", detail=detail))
        finally:
            _give_back_memory()
        return outcome


def _give_back_memory() -> None:
    # PyAV's decoders sit in reference cycles, with threads and frames that the collector does not weigh.
    gc.collect()
    # glibc keeps what threads have freed, and each new codec's threads add to it. Other C libraries lack this call.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _package(service: Service) -> str:
    return "keyclip_captioner.speech" if service == "speech" else f"keyclip_{service}"


def prepare(service: Service, settings: Settings) -> None:
    """Download and check what a service needs. Quick once that is cached, as it imports no ML framework."""
    import_module(f"{_package(service)}.prepare").prepare(settings)


def process_count(service: Service, settings: Settings) -> int:
    # A second process keeps a long video's keyframes or reel from holding up a short one's.
    return {"features": settings.feature_processes, "classifier": 2, "renderer": 2}.get(service, 1)


def given(value: T | None) -> T:
    """A part of the job record that an earlier phase has filled in."""
    if value is None:
        raise RuntimeError("A step ran before the phase that it depends on.")
    return value
