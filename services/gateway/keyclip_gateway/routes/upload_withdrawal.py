"""/v1/submissions: takes back a request whose answer, and so whose job id, the caller does not have.

A withdrawal leaves its mark and then looks for the job. A submission stores its job and then looks for the mark. So
however the two overlap, and on whichever gateways, one of them finds the other.
"""

from typing import Annotated

from fastapi import APIRouter, Header, Request

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.errors import KeyclipError
from keyclip.schemas.job import JobRecord
from keyclip_gateway.job_access import AllJobs

# Far longer than it takes to save an upload that has arrived whole.
_MARK_LIFETIME_S = 86_400

router = APIRouter(prefix="/v1/submissions", tags=["jobs"])


@router.delete("", status_code=204)
def withdraw_submission(
    request: Request, jobs: AllJobs, idempotency_key: Annotated[str, Header(min_length=1, max_length=255)]
) -> None:
    """Delete the job that was submitted with this Idempotency-Key, also if its upload is still being saved."""
    owner, redis = request.state.owner, jobs.dispatcher.redis
    redis.set(_mark_key(owner, idempotency_key), "", ex=_MARK_LIFETIME_S)
    if job := jobs.dispatcher.jobs.of_request(owner, idempotency_key):
        jobs.delete(job)


def refuse_if_withdrawn(stored: JobRecord, dispatcher: Dispatcher) -> None:
    if stored.state.idempotency_key and dispatcher.redis.exists(
        _mark_key(stored.state.owner, stored.state.idempotency_key)
    ):
        dispatcher.jobs.delete(stored)
        raise KeyclipError("canceled", "The request with this Idempotency-Key was withdrawn. Send a new key.")


def _mark_key(owner: str, idempotency_key: str) -> str:
    return f"keyclip:withdrawn:{owner}:{idempotency_key}"
