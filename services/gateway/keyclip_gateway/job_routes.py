"""/v1/jobs: submit, poll and fetch files."""

from pathlib import PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse

from keyclip import flow
from keyclip.errors import KeyclipError
from keyclip.job import Job
from keyclip.options import Options, parse_options
from keyclip_gateway.service import JobsDependency, upload_form

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

_MEDIA_TYPES = {
    ".json": "application/json",
    ".jpg": "image/jpeg",
    ".vtt": "text/vtt; charset=utf-8",
    ".srt": "application/x-subrip; charset=utf-8",
}


@router.post("", status_code=202, openapi_extra=upload_form(Options.model_json_schema()["properties"]))
async def submit_job(request: Request, response: Response, jobs: JobsDependency) -> Job:
    """Upload a video. One that cannot be decoded is accepted here too, and its job then fails with a code."""
    job = await jobs.submit(request, parse_options)
    response.headers["Location"] = f"{router.prefix}/{job.id}"
    return flow.view(job)


@router.get("/{job_id}")
async def get_job(
    job_id: str,
    jobs: JobsDependency,
    wait: Annotated[float, Query(ge=0, le=300, description="Seconds to wait for the job to end.")] = 0,
) -> Job:
    return flow.view(await jobs.wait(job_id, wait))


@router.get("/{job_id}/files/{path:path}", response_class=FileResponse)
async def get_file(job_id: str, path: str, jobs: JobsDependency) -> FileResponse:
    """summary.json, summary.vtt, summary.srt, or a keyframe's `path`."""
    job = await jobs.get(job_id)
    if not job.finished:
        raise KeyclipError("not_finished", "The job has not finished. Poll it until its status is `succeeded`.")
    result = flow.view(job).result
    if result is None or path not in result.files():
        raise KeyclipError("not_found", "The job has no such file. Its result lists the keyframes' paths.")
    stored = jobs.dispatcher.context.blobs.path(job.file_key(path))
    return FileResponse(stored, media_type=_MEDIA_TYPES[PurePosixPath(path).suffix])
