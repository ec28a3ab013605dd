"""/v1/jobs: submit, list, poll, re-cut, cancel, delete, and fetch files."""

from typing import Annotated, Any

from fastapi import APIRouter, Header, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from keyclip.errors import KeyclipError
from keyclip.options import parse_options
from keyclip.pipeline.job_view import readable_files, view
from keyclip.schemas.job import Job, JobPage, results_prefix
from keyclip_gateway.file_responses import result_response, video_response
from keyclip_gateway.job_access import AllJobs, OwnJob, video_of
from keyclip_gateway.recut import recut
from keyclip_gateway.recut_request import CHANGES_DESCRIPTION, OPTION_FIELDS, receive_changes
from keyclip_gateway.submission import form_description, submit

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

IdempotencyKey = Annotated[str | None, Header(max_length=255, description="A repeat returns the first job.")]
Cursor = Annotated[str | None, Query(pattern="^([0-9]{20}-[0-9a-f]{32})?$", description="A `next_cursor`.")]
_ANY_FILE: dict[int | str, dict[str, Any]] = {200: {"content": {"*/*": {}}}}


@router.post("", status_code=202, openapi_extra=form_description(OPTION_FIELDS))
async def submit_job(
    request: Request,
    response: Response,
    jobs: AllJobs,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Submit a video. One that cannot be decoded is accepted here too, and its job then fails with a code."""
    job = await submit(request, jobs.dispatcher, parse_options, idempotency_key or None)
    response.headers["Location"] = f"{router.prefix}/{job.state.id}"
    return view(job)


@router.post("/{job_id}/recut", status_code=202, openapi_extra=CHANGES_DESCRIPTION)
async def recut_job(
    parent: OwnJob, request: Request, response: Response, jobs: AllJobs, idempotency_key: IdempotencyKey = None
) -> Job:
    """Make a new job from all that a finished one has computed. Options that are left out stay as they were."""
    changes = await receive_changes(request)
    job = await run_in_threadpool(recut, parent, changes, jobs.dispatcher, idempotency_key or None)
    response.headers["Location"] = f"{router.prefix}/{job.state.id}"
    return view(job)


@router.get("")
def list_jobs(
    request: Request,
    jobs: AllJobs,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    cursor: Cursor = None,
) -> JobPage:
    """Your jobs, the newest first, without their results."""
    found, next_cursor = jobs.dispatcher.jobs.page(request.state.owner, cursor, limit)
    return JobPage(jobs=[view(job, with_result=False) for job in found], next_cursor=next_cursor)


@router.get("/{job_id}")
async def get_job(
    job: OwnJob,
    jobs: AllJobs,
    wait: Annotated[float, Query(ge=0, le=300, description="Seconds to wait for the job to end.")] = 0,
) -> Job:
    return view(await jobs.wait(job, wait))


@router.post("/{job_id}/cancel")
def cancel_job(job: OwnJob, jobs: AllJobs) -> Job:
    """Stop a job's work. One that has ended already is returned as it is."""
    return view(jobs.cancel(job))


@router.delete("/{job_id}", status_code=204)
def delete_job(job: OwnJob, jobs: AllJobs) -> None:
    """Stop a job, and remove it with all that no other job refers to. A `source` is never touched."""
    jobs.delete(job)


@router.get("/{job_id}/files/{path:path}", response_class=Response, responses=_ANY_FILE)
def get_file(job: OwnJob, path: str, request: Request, jobs: AllJobs) -> Response:
    """One of the result's `files`. Keyframes can be read as soon as they are decoded."""
    if path in readable_files(job):
        key = f"{results_prefix(job.state.id)}/{path}"
        return result_response(jobs.dispatcher.storage.blobs, key, request.headers.get("range"))
    if not job.state.finished:
        raise KeyclipError("not_finished", "The job has not finished. Poll it until its status is `succeeded`.")
    raise KeyclipError("not_found", "The job has no such file. Its result lists its `files`.")


@router.get("/{job_id}/videos/{index}", response_class=Response, responses=_ANY_FILE)
def get_video(job: OwnJob, index: Annotated[int, Path(ge=0)], request: Request, jobs: AllJobs) -> Response:
    """A video as it was submitted. The first is 0."""
    source = video_of(job, index)
    return video_response(jobs.dispatcher.storage.open_video(source), source.name, request.headers.get("range"))
