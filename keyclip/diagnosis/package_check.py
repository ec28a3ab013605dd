"""Whether the packages of each service are installed."""

import platform
from collections.abc import Iterator

from keyclip.diagnosis.findings import Finding, note, ok, problem
from keyclip.install.extras import missing_packages
from keyclip.schemas.job import SERVICES
from keyclip.settings import Settings
from keyclip.version import __version__

_NAMES_SHOWN = 4


def check_packages(settings: Settings) -> Iterator[Finding]:
    release = f"Keyclip {__version__} on Python {platform.python_version()}"
    if not (missing := [needed.name for needed in missing_packages("all")]):
        yield ok("packages", f"{release} has the packages of every service.")
        return
    names = ", ".join(missing[:_NAMES_SHOWN]) + (" and more" if len(missing) > _NAMES_SHOWN else "")
    usable = [service for service in ("gateway", *SERVICES) if not missing_packages(service)]
    detail = f"{release} lacks {names}. Services that can run here: {', '.join(usable) or 'none'}."
    # A host that shares a Redis runs only some of the services. On its own, a machine needs every worker.
    can_work = bool(usable) if settings.redis_url else set(SERVICES) <= set(usable)
    report = note if can_work else problem
    yield report("packages", detail, "To run everything on this machine, install Keyclip as keyclip[all].")
