"""What a worker process counts of its tasks."""

import time
from collections.abc import Sequence
from typing import Any, Literal, get_args

from celery import signals

from keyclip.monitoring.metric_types import SECONDS, counter, histogram
from keyclip.pipeline.table import STEPS
from keyclip.schemas.job import Service
from keyclip.schemas.picture import Caption

TaskEnding = Literal["done", "failed", "canceled", "postponed"]
SENT_AT = "sent_at_s"
"""The header of a step's message that says when it was queued."""
PLANNING = "planning"
"""Stands for the step of a task that only finds the next one."""
_BEAM_WIDTHS = range(1, 11)
_CAPTION_SECONDS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16)
_WORDS = (4, 8, 12, 16, 20, 25, 30, 40)


def stamp_sent_tasks() -> None:
    def stamp(headers: dict[str, Any], **_: object) -> None:
        headers[SENT_AT] = time.time()

    signals.before_task_publish.connect(stamp, weak=False, dispatch_uid=SENT_AT)


class WorkerMetrics:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._waits = histogram("queue_wait_seconds", "A step's time in its queue.", SECONDS, "service")
        self._steps = counter("steps", "Steps that ended, by their outcome.", "service", "outcome")
        self._step_tasks = counter("step_tasks", "Tasks that ended, by their step.", "service", "step", "outcome")
        self._step_times = counter("step_seconds", "Time spent in tasks, by their step.", "service", "step")
        self._retries = counter("step_retries", "Steps begun again after their worker was lost.", "service")
        self._caption_times = histogram("caption_seconds", "Time for one caption.", _CAPTION_SECONDS, "beam_width")
        self._caption_words = histogram("caption_words", "Length of one caption.", _WORDS, "beam_width")

        # Prometheus sees no rise in a series that begins above zero.
        self._waits.labels(service)
        self._retries.labels(service)
        for step in [PLANNING, *(step.name for step in STEPS if step.service == service)]:
            self._step_times.labels(service, step)
            for outcome in get_args(TaskEnding):
                self._steps.labels(service, outcome)
                self._step_tasks.labels(service, step, outcome)
        for width in _BEAM_WIDTHS if service == "captioner" else ():
            self._caption_times.labels(width)
            self._caption_words.labels(width)

    def task_begun(self, sent_at_s: float | None, *, is_retry: bool) -> None:
        if sent_at_s is not None:
            self._waits.labels(self._service).observe(max(time.time() - sent_at_s, 0))  # Hosts' clocks may differ.
        if is_retry:
            self._retries.labels(self._service).inc()

    def task_ended(self, step: str, how: TaskEnding, took_s: float) -> None:
        self._steps.labels(self._service, how).inc()
        self._step_tasks.labels(self._service, step, how).inc()
        self._step_times.labels(self._service, step).inc(took_s)

    def captions_written(self, captions: Sequence[Caption], took_s: float) -> None:
        for caption in captions:
            self._caption_words.labels(caption.beam_width).observe(len(caption.text.split()))
            if caption.greedy_text and caption.beam_width > 1:  # A task that decodes two ways has no time for either.
                self._caption_words.labels(1).observe(len(caption.greedy_text.split()))
            else:
                self._caption_times.labels(caption.beam_width).observe(took_s / len(captions))
