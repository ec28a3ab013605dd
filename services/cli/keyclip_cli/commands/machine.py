"""The `doctor` and `download` commands."""

from typing import Annotated, get_args

from typer import Exit, Option


def doctor(as_json: Annotated[bool, Option("--json", help="Print the findings as JSON.")] = False) -> None:
    """Check the hardware, models, disk, Redis and store, and say what to do about each problem.

    It downloads nothing, and fails only for what would stop a job.

    Examples:
      keyclip doctor
      keyclip doctor --json
    """
    from keyclip import machine_api
    from keyclip_cli.terminal import show_diagnosis

    diagnosis = machine_api.doctor()
    if as_json:
        print(diagnosis.model_dump_json())
    else:
        show_diagnosis(diagnosis)
    raise Exit(0 if diagnosis.ok else 1)


def download(
    libraries: Annotated[
        bool, Option("--libraries", help="Also install the libraries for training, `sample` and timm's models.")
    ] = False,
) -> None:
    """Fetch every model, and Redis, for a machine that will be offline.

    Examples:
      keyclip download
      keyclip download --libraries
    """
    from keyclip import machine_api
    from keyclip.install.extras import FirstUseExtra, install_extra
    from keyclip.settings import load_settings
    from keyclip_cli.serve.redis_server import redis_program

    machine_api.download_models()
    if not (settings := load_settings()).redis_url:
        redis_program(settings)
    for extra in get_args(FirstUseExtra) if libraries else ():
        install_extra(extra)
    print("Every model is ready. Jobs need no network now.")
