"""/v1/jobs: submit, list, poll, cancel, delete, and fetch files."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response

from keyclip import flow
from keyclip.errors import KeyclipError
from keyclip.job import Job, JobPage
from keyclip.options import Options, parse_options
from keyclip_gateway.files import file_response
from keyclip_gateway.service import AllJobs, OwnJob
from keyclip_gateway.submission import form_description, submit

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


@router.post("", status_code=202, openapi_extra=form_description(Options.model_json_schema()["properties"]))
async def submit_job(
    request: Request,
    response: Response,
    jobs: AllJobs,
    idempotency_key: Annotated[
        str | None, Header(max_length=255, description="A repeat returns the first job.")
    ] = None,
) -> Job:
    """Submit a video. One that cannot be decoded is accepted here too, and its job then fails with a code."""
    job = await submit(request, jobs.dispatcher, parse_options, idempotency_key or None)
    response.headers["Location"] = f"{router.prefix}/{job.id}"
    return flow.view(job)


@router.get("")
def list_jobs(
    request: Request,
    jobs: AllJobs,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    cursor: Annotated[str | None, Query(pattern="^([0-9]{20}-[0-9a-f]{32})?$", description="A `next_cursor`.")] = None,
) -> JobPage:
    """Your jobs, the newest first, without their results."""
    found, next_cursor = jobs.dispatcher.records.page(request.state.owner, cursor, limit)
    return JobPage(jobs=[flow.view(job, with_result=False) for job in found], next_cursor=next_cursor)


@router.get("/{job_id}")
async def get_job(
    job: OwnJob,
    jobs: AllJobs,
    wait: Annotated[float, Query(ge=0, le=300, description="Seconds to wait for the job to end.")] = 0,
) -> Job:
    return flow.view(await jobs.wait(job, wait))


@router.post("/{job_id}/cancel")
def cancel_job(job: OwnJob, jobs: AllJobs) -> Job:
    """Stop a job's work. One that has ended already is returned as it is."""
    return flow.view(jobs.cancel(job))


@router.delete("/{job_id}", status_code=204)
def delete_job(job: OwnJob, jobs: AllJobs) -> None:
    """Stop a job, and remove it with all that no other job refers to. A `source` is never touched."""
    jobs.delete(job)


@router.get("/{job_id}/files/{path:path}", response_class=Response, responses={200: {"content": {"*/*": {}}}})
def get_file(job: OwnJob, path: str, request: Request, jobs: AllJobs) -> Response:
    """summary.json, summary.vtt, summary.srt, or a keyframe's `path`."""
    if not job.finished:
        raise KeyclipError("not_finished", "The job has not finished. Poll it until its status is `succeeded`.")
    result = flow.view(job).result
    if result is None or path not in result.files():
        raise KeyclipError("not_found", "The job has no such file. Its result lists the keyframes' paths.")
    return file_response(jobs.dispatcher.context.blobs, job.file_key(path), request.headers.get("range"))
