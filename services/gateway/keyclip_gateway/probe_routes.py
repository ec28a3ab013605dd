"""Probes and metrics. They need no key, and so hold no user's data."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, ProcessCollector, generate_latest

from keyclip.errors import KeyclipError
from keyclip.job import SERVICES
from keyclip.queue.records import UNFINISHED
from keyclip_gateway.service import AllJobs

router = APIRouter(tags=["probes"])


@router.get("/livez")
async def live() -> dict[str, str]:
    return {"status": "live"}


@router.get("/readyz")
def ready(jobs: AllJobs) -> dict[str, str]:
    """Ready means that Redis answers, and that a worker of each kind has its models loaded."""
    if missing := [service for service in SERVICES if not jobs.dispatcher.ready_processes(service)]:
        raise KeyclipError("unavailable", f"No worker is ready for: {', '.join(missing)}. Wait for it, or start one.")
    return {"status": "ready"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(jobs: AllJobs) -> Response:
    """Prometheus's format. The gauges are read from Redis at each scrape, so every gateway shows the same."""
    registry, dispatcher = CollectorRegistry(), jobs.dispatcher
    ProcessCollector(registry=registry)
    depth = Gauge("keyclip_queue_depth", "Steps that wait for a worker.", ["service"], registry=registry)
    processes = Gauge("keyclip_ready_processes", "Worker processes with models loaded.", ["service"], registry=registry)
    for service in SERVICES:
        depth.labels(service).set(dispatcher.queue_depth(service))
        processes.labels(service).set(dispatcher.ready_processes(service))
    Gauge("keyclip_unfinished_jobs", "Queued and running.", registry=registry).set(dispatcher.redis.scard(UNFINISHED))
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
