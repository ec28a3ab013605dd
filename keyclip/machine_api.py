"""`doctor()` and `download_models()`: readying a machine, from Python."""

from functools import partial

from keyclip.diagnosis.checks import diagnose
from keyclip.diagnosis.findings import Diagnosis
from keyclip.engines.local.shared_engine import system_errors_translated
from keyclip.python_arguments import read_settings


def doctor(**settings: object) -> Diagnosis:
    """Check this machine's packages, hardware, models, disk, Redis and store. Nothing is downloaded.

    Arguments:
        settings: Those of `Engine`, in place of the `KEYCLIP_*` variables.

    Returns:
        The findings. Their `ok` is false only if something would stop a job.
    """
    return diagnose(partial(read_settings, settings))


def download_models(**settings: object) -> None:
    """Download and prepare every model, so that later calls need no network. Those that are ready are skipped.

    Arguments:
        settings: Those of `Engine`, which can name other models than the defaults.

    Raises:
        KeyclipError: With the code `model_unavailable`, if a model cannot be had.
    """
    with system_errors_translated():
        from keyclip.models.prefetch import fetch_every_model

        fetch_every_model(read_settings(settings))
