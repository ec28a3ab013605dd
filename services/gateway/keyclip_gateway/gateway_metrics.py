"""The gateway's own metrics: its requests, and the state of the queues."""

import time
from collections.abc import Iterator
from http import HTTPMethod

from prometheus_client import Counter, Histogram
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from redis import RedisError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.schemas.job import SERVICES

_OTHER = "other"
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 120, 600)


class RequestMetrics:
    """Counts by the route's pattern, so that no path or method that a caller invents becomes a label."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        labels = ["method", "route"]
        self._count = Counter("keyclip_http_requests", "Answered requests.", [*labels, "status"], registry=None)
        self._times = Histogram(
            "keyclip_http_request_seconds",
            "From a request to its answer's end.",
            labels,
            registry=None,
            buckets=_SECONDS,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started_s, status = time.monotonic(), 500

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, note_status)
        finally:
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else _OTHER
            route = getattr(scope.get("route"), "path", _OTHER)
            self._count.labels(method, route, status).inc()
            self._times.labels(method, route).observe(time.monotonic() - started_s)


class QueueCollector(Collector):
    """Read from Redis at each scrape, so every gateway shows the same."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def collect(self) -> Iterator[Metric]:
        try:
            gauges = self._read()
        except RedisError:
            gauges = []
        yield GaugeMetricFamily("keyclip_redis_up", "1 if Redis answers this gateway.", bool(gauges))
        yield from gauges

    def _read(self) -> list[Metric]:
        depth = GaugeMetricFamily("keyclip_queue_depth", "Steps that wait for a worker.", labels=["service"])
        ready = GaugeMetricFamily("keyclip_ready_processes", "Worker processes with models loaded.", labels=["service"])
        for service in SERVICES:
            depth.add_metric([service], self._dispatcher.queue_depth(service))
            ready.add_metric([service], self._dispatcher.presence.ready_processes(service))
        unfinished = self._dispatcher.jobs.unfinished_count()
        return [depth, ready, GaugeMetricFamily("keyclip_unfinished_jobs", "Queued and running.", unfinished)]
