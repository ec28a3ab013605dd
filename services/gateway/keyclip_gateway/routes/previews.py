"""What workers make of a job's video on request: thumbnails, a copy that any browser plays, and a clip's crop."""

import math
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from keyclip.engines.celery.search_calls import PreviewCall
from keyclip.errors import KeyclipError
from keyclip.options import Aspect
from keyclip.pipeline.job_view import readable_files
from keyclip.schemas.job import JobRecord, results_prefix
from keyclip.schemas.previews import CropPreview, CropSearch, PlayableSegment, Preview, Thumbnail
from keyclip.schemas.summary import SummarisedVideo
from keyclip_gateway.file_responses import result_response
from keyclip_gateway.job_access import AllJobs, JobAccess, OwnJob, video_of
from keyclip_gateway.playlist import playlist, segment_end_s
from keyclip_gateway.worker_calls import preview_from_worker

router = APIRouter(prefix="/v1/jobs/{job_id}/videos/{index}", tags=["previews"])

Index = Annotated[int, Path(ge=0)]
Seconds = Annotated[float, Query(ge=0, le=1e9)]
_JPEG, _PLAYLIST, _SEGMENT = "image/jpeg", "application/vnd.apple.mpegurl", "video/mp2t"
_HEADERS = {"Cache-Control": "private, max-age=3600", "X-Content-Type-Options": "nosniff"}
_LONGEST_CROPPED_S = 60


def _answers(media_type: str) -> dict[str, Any]:
    content = {media_type: {"schema": {"type": "string", "format": "binary"}}}
    return {"response_class": Response, "responses": {200: {"content": content}}}


@router.get("/thumbnails/{time_ms}.jpg", **_answers(_JPEG))
async def get_thumbnail(
    job: OwnJob,
    index: Index,
    time_ms: Annotated[int, Path(ge=0, le=10**12)],
    request: Request,
    jobs: AllJobs,
    leeway_s: Annotated[
        float | None,
        Query(ge=0, le=1e9, description="The picture may be this far from the moment, if that is quicker."),
    ] = None,
) -> Response:
    """A small picture of a moment. If the video cannot be read just now, it is the job's nearest keyframe."""
    video, time_s = _video(job, index), time_ms / 1000
    if not video.width or time_s > video.duration_s:
        raise KeyclipError("not_found", "The job has no picture of its video at this time.")
    try:
        jpeg = await _preview(request, jobs, job, index, Thumbnail(time_s=time_s, leeway_s=leeway_s or 0))
    except KeyclipError:
        if not (path := _nearest_keyframe(job, index, time_s, math.inf if leeway_s is None else leeway_s)):
            raise
        key = f"{results_prefix(job.state.id)}/{path}"
        return await run_in_threadpool(result_response, jobs.dispatcher.storage.blobs, key, None)
    return Response(jpeg, media_type=_JPEG, headers=_HEADERS)


@router.get("/playable/index.m3u8", **_answers(_PLAYLIST))
def get_playlist(job: OwnJob, index: Index) -> Response:
    """An HLS playlist of a small copy in H.264 and AAC, for players that cannot decode the original."""
    return Response(playlist(_video(job, index)), media_type=_PLAYLIST, headers=_HEADERS)


@router.get("/playable/{start_s}.ts", **_answers(_SEGMENT))
async def get_segment(job: OwnJob, index: Index, start_s: int, request: Request, jobs: AllJobs) -> Response:
    """One of the playlist's segments. A renderer encodes it on request."""
    if (end_s := segment_end_s(_video(job, index), start_s)) is None:
        raise KeyclipError("not_found", "The playlist has no such segment.")
    segment = await _preview(request, jobs, job, index, PlayableSegment(start_s=start_s, end_s=end_s))
    return Response(segment, media_type=_SEGMENT, headers=_HEADERS)


@router.get("/crop")
async def get_crop(
    job: OwnJob, index: Index, start_s: Seconds, end_s: Seconds, aspect: Aspect, request: Request, jobs: AllJobs
) -> CropPreview:
    """Where a reel of this shape would crop a clip, which may be up to a minute long."""
    end_s = min(end_s, _video(job, index).duration_s)
    if not 0 < end_s - start_s <= _LONGEST_CROPPED_S:
        raise KeyclipError("invalid_option", f"Give a stretch of the video of up to {_LONGEST_CROPPED_S} s.")
    wanted = CropSearch(start_s=start_s, end_s=end_s, aspect=aspect)
    return CropPreview.model_validate_json(await _preview(request, jobs, job, index, wanted))


def _video(job: JobRecord, index: int) -> SummarisedVideo:
    video_of(job, index)
    if not job.summary:
        raise KeyclipError("not_found", "The job has not read its video. Previews come with its first clips.")
    return job.summary.videos[index]


async def _preview(request: Request, jobs: JobAccess, job: JobRecord, index: int, wanted: Preview) -> bytes:
    return await preview_from_worker(request, jobs, PreviewCall(job_id=job.state.id, video_index=index, wanted=wanted))


def _nearest_keyframe(job: JobRecord, index: int, time_s: float, leeway_s: float) -> str | None:
    clips, readable = job.summary.clips if job.summary else [], set(readable_files(job))
    keyframes = [clip.keyframe for clip in clips if clip.keyframe and clip.video == index]
    near = [
        keyframe for keyframe in keyframes if keyframe.path in readable and abs(keyframe.time_s - time_s) <= leeway_s
    ]
    return min(near, key=lambda keyframe: abs(keyframe.time_s - time_s)).path if near else None
