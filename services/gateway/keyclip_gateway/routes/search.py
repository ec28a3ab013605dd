"""/v1/search: search by words or by a picture, and cut hits into a reel."""

from typing import Annotated, Self

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, ValidationError, model_validator
from starlette.concurrency import run_in_threadpool

from keyclip.engines.celery.search_calls import SearchCall
from keyclip.errors import Failure, KeyclipError, describe_invalid
from keyclip.options import MOST_CLIPS, MOST_VIDEOS, ClipEdit
from keyclip.pipeline.job_view import view
from keyclip.retrieval.inherited_options import speech_options
from keyclip.retrieval.reel import reel_options
from keyclip.schemas.job import TOO_MANY_FILES, Job, JobInputs, JobRecord, JobState
from keyclip.schemas.search import MOST_HITS, MOST_PICTURE_BYTES, PICTURE_TOO_LARGE, JobHits, Search, read_search
from keyclip_gateway.job_access import AllJobs, JobAccess, video_of
from keyclip_gateway.submission import store_job
from keyclip_gateway.worker_calls import search_on_worker

router = APIRouter(prefix="/v1", tags=["search"])

Limit = Annotated[int | None, Query(ge=1, le=MOST_HITS, description="By default 20, or with `all` 1,000.")]
All = Annotated[bool, Query(alias="all", description="Also rank what is too weak to count as a match.")]
OfJobs = Annotated[
    str,
    Query(
        alias="jobs",
        pattern="^([0-9a-f]{32}(,[0-9a-f]{32})*)?$",
        max_length=33 * MOST_VIDEOS,
        description="Search only the videos of these jobs. Their ids, with commas between them.",
    ),
]
_SHORTEST_HIT_S = 0.001
_MOST_REEL_BYTES = 10**7
_TOO_MANY_HITS = Failure(code="upload_too_large", detail="The hits are too many for one reel. Send fewer.")
_BINARY = {"schema": {"type": "string", "format": "binary"}}


class ReelClip(BaseModel):
    """A hit. Its other fields are ignored."""

    job_id: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
    video_index: Annotated[int, Field(ge=0)] = 0
    start_s: Annotated[float, Field(ge=0, le=1e9)]
    end_s: Annotated[float, Field(le=1e9)]

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.end_s - self.start_s < _SHORTEST_HIT_S:
            raise ValueError("end_s must be after start_s")
        return self


class ReelRequest(BaseModel):
    hits: Annotated[list[ReelClip], Field(min_length=1, max_length=MOST_CLIPS)]


_REEL_SCHEMA = ReelRequest.model_json_schema()
# A reference to the hit's own schema would dangle in the OpenAPI document.
_REEL_SCHEMA["properties"]["hits"]["items"] = _REEL_SCHEMA.pop("$defs")["ReelClip"]
_REEL_DESCRIPTION = {"requestBody": {"required": True, "content": {"application/json": {"schema": _REEL_SCHEMA}}}}


@router.get("/search")
async def search_by_words(
    request: Request,
    jobs: AllJobs,
    q: Annotated[str, Query(min_length=1, max_length=1000, description="What is seen, said or written.")],
    limit: Limit = None,
    is_all: All = False,
    of_jobs: OfJobs = "",
) -> JobHits:
    """Find moments in the videos of your jobs, the best first."""
    return await _search(request, jobs, read_search(q, None, limit, is_all), of_jobs)


@router.post("/search", openapi_extra={"requestBody": {"required": True, "content": {"image/*": _BINARY}}})
async def search_by_picture(
    request: Request, jobs: AllJobs, limit: Limit = None, is_all: All = False, of_jobs: OfJobs = ""
) -> JobHits:
    """Find moments that look like the picture which is the request's body."""
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise KeyclipError("invalid_picture", "Send the picture as the body, as with curl's --data-binary @FILE.")
    picture = await _body(request, MOST_PICTURE_BYTES, PICTURE_TOO_LARGE)
    return await _search(request, jobs, read_search(None, picture, limit, is_all), of_jobs)


@router.post("/search/reel", status_code=202, openapi_extra=_REEL_DESCRIPTION)
async def cut_reel(request: Request, response: Response, jobs: AllJobs) -> Job:
    """Make a job that cuts hits into a reel. Send a search's answer as it is, or with some hits left out."""
    try:
        hits = ReelRequest.model_validate_json(await _body(request, _MOST_REEL_BYTES, _TOO_MANY_HITS)).hits
    except ValidationError as error:
        raise KeyclipError("invalid_option", describe_invalid(error)) from None
    owner = request.state.owner
    parents = {job_id: await jobs.get(job_id, owner) for job_id in dict.fromkeys(hit.job_id for hit in hits)}
    inputs = await run_in_threadpool(_reel_inputs, hits, parents)
    state = JobState(name=inputs.name, parent_id=hits[0].job_id, owner=owner, timings_s={"save": 0})
    job = await run_in_threadpool(store_job, JobRecord(state, inputs), jobs.dispatcher)
    response.headers["Location"] = f"/v1/jobs/{job.state.id}"
    return view(job)


async def _search(request: Request, jobs: JobAccess, search: Search, of_jobs: str) -> JobHits:
    call = SearchCall(owner=request.state.owner, search=search, job_ids=of_jobs.split(",") if of_jobs else [])
    found = await search_on_worker(request, jobs, call)
    # A job may have been deleted while the worker searched.
    kept = await run_in_threadpool(jobs.dispatcher.jobs.existing, {hit.job_id for hit in found.hits})
    return found.model_copy(update={"hits": [hit for hit in found.hits if hit.job_id in kept]})


def _reel_inputs(hits: list[ReelClip], jobs: dict[str, JobRecord]) -> JobInputs:
    places: dict[str, int] = {}
    videos, clips = list[tuple[JobRecord, int]](), list[ClipEdit]()
    for hit in hits:
        content = video_of(jobs[hit.job_id], hit.video_index).content
        if content not in places:
            places[content] = len(videos)
            videos.append((jobs[hit.job_id], hit.video_index))
        clips.append(ClipEdit(video=places[content], start_s=hit.start_s, end_s=hit.end_s))
    if len(videos) > MOST_VIDEOS:
        raise TOO_MANY_FILES.error()
    sources = [video_of(job, index) for job, index in videos]
    return JobInputs(sources=sources, options=reel_options(clips, **speech_options(videos)))


async def _body(request: Request, most_bytes: int, too_large: Failure) -> bytes:
    body = bytearray()
    async for data in request.stream():
        body += data
        if len(body) > most_bytes:
            raise too_large.error()
    return bytes(body)
