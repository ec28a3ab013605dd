from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from keyclip_cli.commands.summarize import ModelOption

Port = Annotated[int, Option(min=1, max=65_535)]
Host = Annotated[str, Option(help="Any address but loopback needs KEYCLIP_API_KEYS.")]
DataDir = Annotated[Path | None, Option(metavar="DIR", help="Where videos, results and job records are kept.")]


def serve(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None, model: ModelOption = None) -> None:
    """Run Redis, the gateway and every worker on this machine."""
    from keyclip.settings import load_settings
    from keyclip_cli import stack

    stack.serve(load_settings(data_dir=data_dir, model=model), host, port)


def gateway(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None) -> None:
    """Run the HTTP API, against KEYCLIP_REDIS_URL."""
    from keyclip.settings import load_settings
    from keyclip_gateway.app import run_gateway

    run_gateway(load_settings(data_dir=data_dir), host, port)


def worker(
    service: Annotated[Literal["features", "classifier", "captioner"], Argument()], data_dir: DataDir = None
) -> None:
    """Run one kind of worker, against KEYCLIP_REDIS_URL."""
    from keyclip.queue.worker import run_worker
    from keyclip.settings import load_settings

    run_worker(service, load_settings(data_dir=data_dir))
