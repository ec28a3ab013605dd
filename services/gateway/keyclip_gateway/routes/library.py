"""/v1/library: your videos, each with its cuts."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from keyclip.schemas.library import LibraryPage, LibraryVideo, Renaming
from keyclip_gateway.job_access import AllJobs, OwnJob
from keyclip_gateway.library import Library
from keyclip_gateway.routes.jobs import Cursor

router = APIRouter(prefix="/v1", tags=["library"])


@router.get("/library")
def list_videos(
    request: Request,
    jobs: AllJobs,
    name: Annotated[str, Query(max_length=1000, description="Only those whose names have all of these words.")] = "",
    limit: Annotated[int, Query(ge=1, le=100)] = 24,
    cursor: Cursor = None,
) -> LibraryPage:
    """Your videos, the one with the newest job first."""
    return Library(jobs.dispatcher.jobs, request.state.owner).page(name, cursor, limit)


@router.get("/jobs/{job_id}/library-entry")
def get_entry(job: OwnJob, jobs: AllJobs) -> LibraryVideo:
    """The job's video as the library lists it, with its other cuts."""
    return Library(jobs.dispatcher.jobs, job.state.owner).of_job(job)


@router.patch("/jobs/{job_id}/library-entry")
def rename_entry(job: OwnJob, renaming: Renaming, jobs: AllJobs) -> LibraryVideo:
    """Give the job's video another name in the library. Its file's name stays in results."""
    jobs.dispatcher.jobs.name_video(job, renaming.name)
    return get_entry(job, jobs)
