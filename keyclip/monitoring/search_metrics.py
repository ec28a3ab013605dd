"""What the search process counts: its searches, and how well it keeps the index."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from keyclip.errors import KeyclipError
from keyclip.monitoring.metric_types import SECONDS, counter, gauge, histogram


class SearchMetrics:
    def __init__(self) -> None:
        self._searches = counter("searches", "Searches, by their outcome.", "outcome")
        self._times = histogram("search_seconds", "A worker's time for one search.", SECONDS)
        self.index_faults = counter("index_faults", "Updates of a search index that failed.")
        self.indexed_videos = gauge("index_videos", "Videos that can be searched, of all keys.")
        self.in_step_at = gauge(
            "index_in_step_timestamp_seconds", "When every key's index last agreed with its jobs, in Unix time."
        )
        self.in_step_at.set_to_current_time()
        for outcome in ("answered", "refused", "failed"):
            self._searches.labels(outcome)

    @contextmanager
    def searching(self) -> Iterator[None]:
        """A search is refused if its query is at fault."""
        started_s, outcome = time.monotonic(), "failed"
        try:
            yield
            outcome = "answered"
        except KeyclipError as error:
            outcome = "refused" if error.code.startswith("invalid_") else "failed"
            raise
        finally:
            self._searches.labels(outcome).inc()
            self._times.observe(time.monotonic() - started_s)
