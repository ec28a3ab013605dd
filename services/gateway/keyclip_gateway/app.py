"""Assembles and serves the gateway."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from fastapi import APIRouter, FastAPI
from fastapi.responses import RedirectResponse

from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from keyclip_gateway import job_routes, paper_route
from keyclip_gateway.guard import SameSiteOnly
from keyclip_gateway.problems import PROBLEM_RESPONSES, answer_errors_with_problems
from keyclip_gateway.service import Jobs, JobsDependency

HOST = "127.0.0.1"

probes = APIRouter(tags=["probes"])


@probes.get("/livez")
async def live() -> dict[str, str]:
    return {"status": "live"}


@probes.get("/readyz")
def ready(jobs: JobsDependency) -> dict[str, str]:
    """Ready means that Redis answers, and that a worker of each kind has its models loaded."""
    if missing := jobs.dispatcher.missing_workers():
        raise KeyclipError("unavailable", f"No worker is ready for: {', '.join(missing)}. Wait for it, or start one.")
    return {"status": "ready"}


@probes.get("/", include_in_schema=False)
async def home() -> RedirectResponse:
    return RedirectResponse("/docs")


def create_app(settings: Settings) -> FastAPI:
    jobs = Jobs(settings)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        yield
        await jobs.events.aclose()

    app = FastAPI(
        title="Keyclip", version=version("keyclip"), lifespan=lifespan, responses=PROBLEM_RESPONSES, redoc_url=None
    )
    app.state.jobs = jobs
    for router in (job_routes.router, paper_route.router, probes):
        app.include_router(router)
    app.add_middleware(SameSiteOnly, allowed_hosts=settings.allowed_hosts)
    answer_errors_with_problems(app)
    return app


def run_gateway(settings: Settings, port: int) -> None:
    uvicorn.run(create_app(settings), host=HOST, port=port, log_level="warning", timeout_graceful_shutdown=5)
