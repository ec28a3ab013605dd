"""What a worker process counts. Every label takes its values from the code, and none from a request."""

import time
from collections.abc import Sequence
from typing import Any, Literal, get_args

from celery import signals
from prometheus_client import Counter, Histogram

from keyclip.pipeline.table import TIMED_STAGES
from keyclip.schemas.job import JobState, Service
from keyclip.schemas.picture import Caption

TaskEnding = Literal["done", "failed", "canceled", "postponed"]
SENT_AT = "sent_at_s"
"""The header of a step's message that says when it was queued."""
_BEAM_WIDTHS = range(1, 11)
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600, 1800, 3600, 14_400)
_CAPTION_SECONDS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16)
_WORDS = (4, 8, 12, 16, 20, 25, 30, 40)


def stamp_sent_tasks() -> None:
    def stamp(headers: dict[str, Any], **_: object) -> None:
        headers[SENT_AT] = time.time()

    signals.before_task_publish.connect(stamp, weak=False, dispatch_uid=SENT_AT)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"keyclip_{name}", meaning, labels, registry=None)


def _histogram(name: str, meaning: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
    return Histogram(f"keyclip_{name}", meaning, labels, registry=None, buckets=buckets)


class WorkerMetrics:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._waits = _histogram("queue_wait_seconds", "A step's time in its queue.", _SECONDS, "service")
        self._steps = _counter("steps", "Steps that ended, by their outcome.", "service", "outcome")
        self._retries = _counter("step_retries", "Steps begun again after their worker was lost.", "service")
        self._jobs = _counter("jobs", "Jobs that workers brought to an end.", "status")
        self._failures = _counter("job_failures", "Failed jobs, by their error's code.", "code")
        self._totals = _histogram("job_seconds", "From a successful job's upload to its result.", _SECONDS)
        self._stages = _histogram("stage_seconds", "A successful job's time in a stage.", _SECONDS, "stage")
        self._video_s = _counter("video_seconds", "Length of the videos of successful jobs.")
        self._caption_times = _histogram("caption_seconds", "Time for one caption.", _CAPTION_SECONDS, "beam_width")
        self._caption_words = _histogram("caption_words", "Length of one caption.", _WORDS, "beam_width")

        # Prometheus sees no rise in a series that begins above zero.
        self._waits.labels(service)
        self._retries.labels(service)
        for outcome in get_args(TaskEnding):
            self._steps.labels(service, outcome)
        for status in ("succeeded", "failed"):
            self._jobs.labels(status)
        for stage in TIMED_STAGES:
            self._stages.labels(stage)
        for width in _BEAM_WIDTHS if service == "captioner" else ():
            self._caption_times.labels(width)
            self._caption_words.labels(width)

    def task_begun(self, sent_at_s: float | None, *, is_retry: bool) -> None:
        if sent_at_s is not None:
            self._waits.labels(self._service).observe(max(time.time() - sent_at_s, 0))  # Hosts' clocks may differ.
        if is_retry:
            self._retries.labels(self._service).inc()

    def task_ended(self, how: TaskEnding) -> None:
        self._steps.labels(self._service, how).inc()

    def captions_written(self, captions: Sequence[Caption], took_s: float) -> None:
        for caption in captions:
            self._caption_words.labels(caption.beam_width).observe(len(caption.text.split()))
            if caption.greedy_text and caption.beam_width > 1:  # A task that decodes two ways has no time for either.
                self._caption_words.labels(1).observe(len(caption.greedy_text.split()))
            else:
                self._caption_times.labels(caption.beam_width).observe(took_s / len(captions))

    def job_ended(self, job: JobState) -> None:
        self._jobs.labels(job.status).inc()
        if job.error:
            self._failures.labels(job.error.code).inc()
        elif job.finished_at:
            self._totals.observe(job.timings_s.get("save", 0) + (job.finished_at - job.created_at).total_seconds())
            self._video_s.inc(job.duration_s or 0)
            for stage in TIMED_STAGES:
                if took_s := job.timings_s.get(stage):
                    self._stages.labels(stage).observe(took_s)
