"""Turns whatever a task raised into what its job tells the user."""

import errno
import logging

from keyclip.errors import DISK_FULL, Failure, KeyclipError, missing_extra

log = logging.getLogger(__name__)


def as_failure(error: Exception, job_id: str, step_name: str) -> Failure:
    if isinstance(error, KeyclipError):
        return error.failure
    if isinstance(error, ModuleNotFoundError):
        return missing_extra(error).failure
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    log.error("Job %s failed in its %s step", job_id, step_name, exc_info=error)
    detail = f"Keyclip failed in the {step_name} step. Its log has the cause, under job {job_id}."
    return Failure(code="internal", detail=detail)
