"""Every error as an RFC 9457 problem document."""

import errno
import logging
from http import HTTPStatus
from typing import Any

import redis
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from keyclip.errors import DISK_FULL, KeyclipError

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
# Any other code says that the request was understood, and its options or its video are at fault.
_DEFAULT_STATUS = 422
_STATUS_OF_CODE = {
    "bad_upload": 400,
    "wrong_host": 400,
    "unauthorized": 401,
    "cross_origin": 403,
    "source_not_allowed": 403,
    "not_found": 404,
    "video_missing": 404,
    "not_finished": 409,
    "canceled": 409,
    "key_reused": 409,
    "wrong_offset": 409,
    "upload_too_large": 413,
    "not_multipart": 415,
    "wrong_content_type": 415,
    "bad_range": 416,
    "queue_full": 429,
    "internal": 500,
    "model_unavailable": 503,
    "store_refused": 503,
    "unavailable": 503,
    "disk_full": 507,
}
_HEADERS_OF_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}, 503: {"Retry-After": "5"}}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str


PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    statuses: {"description": "A problem document", "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for statuses in ("4XX", "5XX")
}


def problem_response(error: KeyclipError, status: int | None = None) -> JSONResponse:
    status = status or _STATUS_OF_CODE.get(error.code, _DEFAULT_STATUS)
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=error.detail, code=error.code)
    return JSONResponse(problem.model_dump(), status, _HEADERS_OF_STATUS.get(status), MEDIA_TYPE)


def answer_errors_with_problems(app: FastAPI) -> None:
    kinds = (
        KeyclipError,
        HTTPException,
        RequestValidationError,
        ClientDisconnect,
        redis.RedisError,
        OSError,
        Exception,
    )
    for kind in kinds:
        app.add_exception_handler(kind, _answer)


async def _answer(_request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        response = problem_response(KeyclipError(code, f"{error.detail}. /docs lists the calls."), error.status_code)
        response.headers.update(error.headers or {})
        return response
    return problem_response(_explain(error))


def _explain(error: Exception) -> KeyclipError:
    match error:
        case KeyclipError():
            return error
        case RequestValidationError():
            faults = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
            return KeyclipError("invalid_option", f"{faults}.")
        case ClientDisconnect():
            return KeyclipError("bad_upload", "The upload broke off. Send it again.")
        case redis.RedisError():
            return KeyclipError("unavailable", "The job store is not answering. Try again in a few seconds.")
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return DISK_FULL.error()
    log.error("A request failed", exc_info=error)
    return KeyclipError("internal", "The server failed. Its log has the cause.")
