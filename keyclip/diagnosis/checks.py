"""Runs every check that this installation's packages allow."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from keyclip.diagnosis.disk_check import check_disk
from keyclip.diagnosis.findings import Diagnosis, Finding, problem
from keyclip.diagnosis.hardware_check import check_hardware
from keyclip.diagnosis.model_check import check_models
from keyclip.diagnosis.package_check import check_packages
from keyclip.diagnosis.redis_check import check_redis
from keyclip.diagnosis.store_check import check_store
from keyclip.errors import KeyclipError
from keyclip.settings import Settings

Check = Callable[[Settings], Iterable[Finding]]
_CHECKS: tuple[Check, ...] = (check_packages, check_hardware, check_models, check_disk, check_redis, check_store)


def diagnose(read_settings: Callable[[], Settings]) -> Diagnosis:
    try:
        settings = read_settings()
    except KeyclipError as error:
        return Diagnosis(findings=[problem("settings", error.detail, "Correct it, so that the other checks can run.")])
    findings: list[Finding] = []
    for check in _CHECKS:
        with suppress(ModuleNotFoundError):  # The check of the packages reports that.
            findings.extend(check(settings))
    return Diagnosis(findings=findings)
