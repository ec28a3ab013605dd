"""Assembles and serves the gateway."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from keyclip.engines.celery.repeating_thread import repeat
from keyclip.monitoring.logs import log_as_json
from keyclip.monitoring.multiprocess_metrics import count_in, enrol, registry_of
from keyclip.monitoring.worker_metrics import stamp_sent_tasks
from keyclip.settings import Settings
from keyclip_gateway.auth import Guard
from keyclip_gateway.cleanup import clean_up
from keyclip_gateway.error_responses import PROBLEM_RESPONSES, answer_errors_with_problems
from keyclip_gateway.gateway_metrics import QueueCollector, RequestMetrics
from keyclip_gateway.job_access import JobAccess
from keyclip_gateway.listener import listen
from keyclip_gateway.routes import (
    health,
    jobs,
    library,
    model_ids,
    page,
    paper_process,
    previews,
    search,
    session,
    tus,
    upload_withdrawal,
)
from keyclip_gateway.webhooks import Webhooks

_WEBHOOKS_EVERY_S = 0.5
_DRAIN_S = 25


def create_app(settings: Settings, metrics_dir: Path) -> FastAPI:
    job_access = JobAccess(settings)

    def clean_up_store() -> None:
        clean_up(job_access)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        stops = [repeat(clean_up_store), repeat(Webhooks(job_access.dispatcher).deliver_due, _WEBHOOKS_EVERY_S)]
        yield
        for stop in stops:
            stop.set()
        await job_access.async_redis.aclose()

    # FastAPI's own /docs runs a CDN's script, which could read the key that the web page has stored.
    app = FastAPIOffline(
        title="Keyclip",
        version=version("keyclip"),
        lifespan=lifespan,
        responses=PROBLEM_RESPONSES,
        redoc_url=None,
        static_url="/assets/docs",
    )
    app.state.job_access = job_access
    app.state.metrics = registry_of(metrics_dir)
    app.state.metrics.register(QueueCollector(job_access.dispatcher))
    # The guard checks keys. This only tells /docs to ask for one.
    documented_key = [Depends(HTTPBearer(auto_error=False))] if settings.keys else []
    for routes in (jobs, tus, library, search, previews, upload_withdrawal, model_ids, paper_process):
        app.include_router(routes.router, dependencies=documented_key)
    for router in (health.router, session.router, page.router):
        app.include_router(router)
    app.add_middleware(Guard, settings=settings)
    app.add_middleware(RequestMetrics)
    answer_errors_with_problems(app)
    return app


def run_gateway(settings: Settings, host: str, port: int, metrics_dir: Path) -> None:
    with listen(settings, host, port) as listener:
        enrol("gateway", metrics_dir)
        count_in(metrics_dir, "gateway")
        stamp_sent_tasks()
        app = create_app(settings, metrics_dir)
        log_as_json("gateway", settings)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=_DRAIN_S))
        app.state.job_access.is_stopping = lambda: server.should_exit
        gc.freeze()  # A full collection of all that is imported would hold up every request.
        server.run([listener])
