"""Counts jobs as they end. A worker ends most of them, and a gateway those that are cancelled."""

from keyclip.monitoring.metric_types import SECONDS, counter, histogram
from keyclip.pipeline.table import TIMED_STAGES
from keyclip.schemas.job import JobState


class JobMetrics:
    def __init__(self) -> None:
        self._jobs = counter("jobs", "Jobs that ended, by their status.", "status")
        self._failures = counter("job_failures", "Failed jobs, by their error's code.", "code")
        self._totals = histogram("job_seconds", "From a successful job's upload to its result.", SECONDS)
        self._stages = histogram("stage_seconds", "A successful job's time in a stage.", SECONDS, "stage")
        self._video_s = counter("video_seconds", "Length of the videos of successful jobs.")

        # Prometheus sees no rise in a series that begins above zero.
        for status in ("succeeded", "failed", "canceled"):
            self._jobs.labels(status)
        for stage in TIMED_STAGES:
            self._stages.labels(stage)

    def job_ended(self, job: JobState) -> None:
        self._jobs.labels(job.status).inc()
        if job.error:
            self._failures.labels(job.error.code).inc()
        elif job.status == "succeeded" and job.finished_at:
            self._totals.observe(job.timings_s.get("save", 0) + (job.finished_at - job.created_at).total_seconds())
            self._video_s.inc(job.duration_s or 0)
            for stage in TIMED_STAGES:
                if took_s := job.timings_s.get(stage):
                    self._stages.labels(stage).observe(took_s)
