"""POST /process: the paper's blocking call, in the paper's shape."""

import asyncio
import time
from collections.abc import Mapping

from fastapi import APIRouter, Request
from redis import RedisError

from keyclip.errors import CANCELED, KeyclipError, given
from keyclip.options import Options, parse_options
from keyclip.schemas.summary import join_captions
from keyclip_gateway.job_access import AllJobs
from keyclip_gateway.submission import form_description, submit

router = APIRouter(tags=["paper"])

_DEFAULT_BEAM_INDEX = 3
_BEAM_INDEX = {"type": "integer", "minimum": 1, "maximum": 10, "default": _DEFAULT_BEAM_INDEX}
_AS_IN_THE_PAPER = {"duration": "auto", "compare_greedy": True, "reel": False, "transcribe": False, "sampling": "full"}
_CHECK_CALLER_EVERY_S = 5
_OUTAGE_S = 60


@router.post("/process", openapi_extra=form_description({"beam_index": _BEAM_INDEX}))
async def process(request: Request, jobs: AllJobs) -> dict[str, dict[str, str] | str]:
    """Caption whatever is classed informative, both greedily and by beam search, and answer when that is done."""
    job = await submit(request, jobs.dispatcher, _options, takes_transcripts=False)
    seen_s = time.monotonic()
    while not job.state.finished:
        if jobs.is_stopping() or time.monotonic() - seen_s > _OUTAGE_S or await request.is_disconnected():
            raise KeyclipError("unavailable", f"The server cannot wait. The job goes on: poll /v1/jobs/{job.state.id}.")
        try:
            job, seen_s = await jobs.wait(job, _CHECK_CALLER_EVERY_S), time.monotonic()
        except RedisError:
            await asyncio.sleep(1)
    if job.state.status == "canceled":
        raise CANCELED.error()
    if job.state.error:
        raise KeyclipError(job.state.error.code, job.state.error.detail)
    clips = {
        str(request.url_for("get_file", job_id=job.state.id, path=given(clip.keyframe).path)): clip
        for clip in given(job.summary).clips
    }
    greedy = {url: given(clip.greedy_caption) for url, clip in clips.items()}
    beam = {url: given(clip.caption) for url, clip in clips.items()}
    return {
        "greedy": greedy,
        "greedy_caption": join_captions(greedy.values()),
        f"beam_search_{job.inputs.options.beam_width}": beam,
        "beam_search_caption": join_captions(beam.values()),
    }


def _options(fields: Mapping[str, str]) -> Options:
    if unknown := fields.keys() - {"beam_index"}:
        raise KeyclipError("invalid_option", f"/process takes `file` and `beam_index`, not `{min(unknown)}`.")
    width = fields.get("beam_index") or _DEFAULT_BEAM_INDEX
    try:
        return parse_options(_AS_IN_THE_PAPER | {"beam_width": width})
    except KeyclipError as error:
        raise KeyclipError(error.code, error.detail.replace("beam_width", "beam_index")) from None
