"""Probes and metrics. They need no key, and so hold no user's data."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from keyclip.errors import KeyclipError
from keyclip.schemas.job import SERVICES
from keyclip_gateway.job_access import AllJobs

router = APIRouter(tags=["probes"])


@router.get("/livez")
async def live() -> dict[str, str]:
    return {"status": "live"}


@router.get("/readyz")
def ready(jobs: AllJobs) -> dict[str, str]:
    """Ready means that Redis answers, and that a worker of each kind has its models loaded."""
    if missing := [service for service in SERVICES if not jobs.dispatcher.presence.ready_processes(service)]:
        raise KeyclipError("unavailable", f"No worker is ready for: {', '.join(missing)}. Wait for it, or start one.")
    return {"status": "ready"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(request: Request) -> Response:
    """Prometheus's format. Under `keyclip serve` it has the workers' metrics too."""
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)
