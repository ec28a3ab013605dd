from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from keyclip_cli.commands.summarize import ModelOption

Port = Annotated[int, Option(min=1, max=65_535)]
Host = Annotated[str, Option(help="Any address but loopback needs KEYCLIP_API_KEYS.")]
DataDir = Annotated[Path | None, Option(metavar="DIR", help="Where videos, results and job records are kept.")]
# `serve` gives its services one folder, so that the gateway shows the metrics of them all.
MetricsDir = Annotated[Path | None, Option(hidden=True)]


def serve(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None, model: ModelOption = None) -> None:
    """Run Redis, the gateway and every worker on this machine."""
    from keyclip.settings import load_settings
    from keyclip_cli.serve import stack

    stack.serve(load_settings(data_dir=data_dir, model=model), host, port)


def gateway(
    host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None, metrics_dir: MetricsDir = None
) -> None:
    """Run the HTTP API, against KEYCLIP_REDIS_URL."""
    from keyclip.settings import load_settings
    from keyclip_gateway.app import run_gateway

    with _given_or_private(metrics_dir) as folder:
        run_gateway(load_settings(data_dir=data_dir), host, port, folder)


def worker(
    service: Annotated[Literal["features", "classifier", "captioner", "speech", "renderer"], Argument()],
    data_dir: DataDir = None,
    metrics_dir: MetricsDir = None,
) -> None:
    """Run one kind of worker, against KEYCLIP_REDIS_URL."""
    from keyclip.engines.celery.worker import run_worker
    from keyclip.settings import load_settings

    with _given_or_private(metrics_dir) as folder:
        run_worker(service, load_settings(data_dir=data_dir), folder)


def _given_or_private(metrics_dir: Path | None) -> AbstractContextManager[Path]:
    from keyclip.monitoring.multiprocess_metrics import private_folder

    return nullcontext(metrics_dir) if metrics_dir else private_folder()
