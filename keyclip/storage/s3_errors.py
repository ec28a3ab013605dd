"""Tells an outage of an S3 store, which jobs wait out, from a refusal, which no wait will mend."""

import logging
import re
from http import HTTPStatus

from keyclip.errors import DISK_FULL, Failure

log = logging.getLogger(__name__)


def _refusal(detail: str) -> Failure:
    return Failure(code="store_refused", detail=detail)


ACCESS_DENIED = _refusal("The store refused access. Check the server's credentials for it.")
_NO_BUCKET = _refusal("The store has no such bucket. Create it, or check its name.")
_WRONG_REGION = _refusal("The bucket is in another region. Check the server's AWS_REGION and AWS_ENDPOINT.")
_NOT_S3 = _refusal("The store cannot be used at its address. Check the server's AWS_ENDPOINT and AWS_ALLOW_HTTP.")
_OUTAGE = Failure(code="unavailable", detail="The blob store is not answering. Try again in a minute.")

_PASSING_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
# S3 sends these with 400 or 404, when a body arrived too slowly or damaged, or its upload has been dropped.
_PASSING_CODES = ("RequestTimeout", "IncompleteBody", "BadDigest", "NoSuchUpload")


def explain(error: Exception) -> Failure:
    """obstore gives most errors one class, and every error of an upload another, so only its text tells them apart."""
    message = str(error).partition("\n\nDebug source")[0]
    failure = _failure(message)
    log.log(logging.WARNING if failure is _OUTAGE else logging.ERROR, "The blob store failed: %s", message)
    return failure


def is_not_implemented(error: Exception) -> bool:
    return f"status code: {HTTPStatus.NOT_IMPLEMENTED:d}" in str(error)


def _failure(message: str) -> Failure:
    if answer := re.search(r"non-2xx status code: (\d{3})", message):
        code = re.search(r"<Code>(\w{1,64})</Code>", message)
        return _failure_of_answer(int(answer[1]), code[1] if code else None)
    if "Received redirect" in message:
        return _WRONG_REGION
    if "HTTP error: builder error" in message:  # No request could be made of the settings.
        return _NOT_S3
    # The second is a 200 whose body reports a fault of the server.
    return _OUTAGE if "HTTP error" in message or "Server returned error response" in message else _NOT_S3


def _failure_of_answer(status: int, code: str | None) -> Failure:
    if status == HTTPStatus.INSUFFICIENT_STORAGE:
        return DISK_FULL
    is_server_fault = status >= HTTPStatus.INTERNAL_SERVER_ERROR and status != HTTPStatus.NOT_IMPLEMENTED
    if is_server_fault or status in _PASSING_STATUSES or code in _PASSING_CODES:
        return _OUTAGE
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return ACCESS_DENIED
    if status == HTTPStatus.NOT_FOUND:
        return _NO_BUCKET
    return _refusal(f"The store refused a request ({code or status}). Check the server's AWS_* settings, and its log.")
