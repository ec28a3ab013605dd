"""The services' logs: one JSON object a line, with the id of the job at hand."""

import logging
from contextvars import ContextVar

from pythonjsonlogger.json import JsonFormatter

from keyclip.settings import Settings

current_job: ContextVar[str | None] = ContextVar("current_job", default=None)


def log_as_json(service: str, settings: Settings) -> None:
    handler = logging.StreamHandler()
    fields = "%(levelname)s %(name)s %(message)s"
    names = {"levelname": "level", "name": "logger"}
    handler.setFormatter(JsonFormatter(fields, rename_fields=names, static_fields={"service": service}, timestamp=True))
    handler.addFilter(_add_job_id)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in ("keyclip", f"keyclip_{service}"):
        logging.getLogger(name).setLevel(settings.log_level)


def _add_job_id(record: logging.LogRecord) -> bool:
    if job_id := current_job.get():
        record.__dict__.setdefault("job_id", job_id)
    return True
