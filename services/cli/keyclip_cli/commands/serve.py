"""The `serve`, `gateway` and `worker` commands."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Literal, get_args

from typer import Argument, Option

from keyclip_cli.commands.shared_options import ModelOption

Port = Annotated[int, Option(metavar="N", min=1, max=65_535, help="The port to listen on.")]
Service = Literal["features", "classifier", "captioner", "speech", "renderer"]
Host = Annotated[
    str, Option(metavar="ADDRESS", help="Where to listen. Any address but loopback needs KEYCLIP_API_KEYS.")
]
DataDir = Annotated[Path | None, Option(metavar="DIR", help="Where videos, results and job records are kept.")]
# `serve` gives its services one folder, so that the gateway shows the metrics of them all.
MetricsDir = Annotated[Path | None, Option(hidden=True)]


def serve(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None, model: ModelOption = None) -> None:
    """Run Redis, the gateway and every worker on this machine.

    Examples:
      keyclip serve
      keyclip serve --port 9000 --data-dir data
    """
    from keyclip.settings import load_settings
    from keyclip_cli.serve import stack

    stack.serve(load_settings(data_dir=data_dir, model=model), host, port)


def gateway(
    host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None, metrics_dir: MetricsDir = None
) -> None:
    """Run the HTTP API, against KEYCLIP_REDIS_URL.

    Examples:
      KEYCLIP_REDIS_URL=redis://127.0.0.1:6379 keyclip gateway
    """
    from keyclip.settings import load_settings
    from keyclip_gateway.app import run_gateway

    with _given_or_private(metrics_dir) as folder:
        run_gateway(load_settings(data_dir=data_dir), host, port, folder)


def worker(
    service: Annotated[Service, Argument(metavar="SERVICE", help=f"One of {', '.join(get_args(Service))}.")],
    data_dir: DataDir = None,
    metrics_dir: MetricsDir = None,
) -> None:
    """Run one kind of worker, against KEYCLIP_REDIS_URL.

    Examples:
      KEYCLIP_REDIS_URL=redis://127.0.0.1:6379 keyclip worker features
    """
    from keyclip.engines.celery.worker import run_worker
    from keyclip.settings import load_settings

    with _given_or_private(metrics_dir) as folder:
        run_worker(service, load_settings(data_dir=data_dir), folder)


def _given_or_private(metrics_dir: Path | None) -> AbstractContextManager[Path]:
    from keyclip.monitoring.multiprocess_metrics import private_folder

    return nullcontext(metrics_dir) if metrics_dir else private_folder()
