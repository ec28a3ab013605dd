"""The renderer's steps: render and publish."""

import shutil
import tempfile

from keyclip.cached import read_speeches
from keyclip.errors import given
from keyclip.media.deadline import watched
from keyclip.options import TIMELINE_EXPORTS
from keyclip.pipeline.runner import Context
from keyclip.pipeline.table import Part
from keyclip.pipeline.task import Outcome
from keyclip.schemas.job import JobRecord
from keyclip.schemas.summary import REEL_FILE, SUMMARY_FILE, join_captions
from keyclip.schemas.transcript import Transcript
from keyclip.settings import Settings
from keyclip_renderer.cuts import Cut, plan_cuts
from keyclip_renderer.files import result_files
from keyclip_renderer.reel import write_reel
from keyclip_renderer.subtitles import reel_cues
from keyclip_renderer.timelines import TimelineSource, read_timeline_source


def load(_settings: Settings) -> None:
    """The renderer has no model."""


def render(context: Context, job: JobRecord, _part: Part) -> Outcome:
    cuts = _cuts(job)
    cues = reel_cues(cuts, _transcripts(context, job))
    context.settings.cache_dir.mkdir(parents=True, exist_ok=True)  # A cache can be deleted at any time.
    # The muxer has to seek, which no store allows. A file without a name cannot outlive a killed worker.
    with tempfile.TemporaryFile(dir=context.settings.cache_dir) as reel:
        write_reel(reel, cuts, cues, lambda video: watched(context, job.inputs[video].source))
        reel.seek(0)
        with context.blobs.create(job.file_key(REEL_FILE)) as stored:
            shutil.copyfileobj(reel, stored)
    return Outcome()


def publish(context: Context, job: JobRecord, _part: Part) -> Outcome:
    summary, cuts = given(job.summary), _cuts(job)
    summary.text = join_captions(clip.text for clip in summary.clips)
    summary.timings_s = {stage: round(time_s, 3) for stage, time_s in job.timings_s.items()}
    summary.files = summary.keyframe_paths
    if job.options.reel and cuts:
        summary.files.append(REEL_FILE)
        for cut in cuts:
            cut.clip.reel_start_s, cut.clip.reel_end_s = (round(float(at_s), 3) for at_s in cut.reel_span_s)

    def read(path: str) -> bytes:
        return context.blobs.read(job.file_key(path))

    timeline_sources = _timeline_sources(context, job, cuts)
    for path, content in result_files(job, summary, cuts, _transcripts(context, job), read, timeline_sources):
        context.blobs.write(job.file_key(path), content)
        summary.files.append(path)
    summary.files.append(SUMMARY_FILE)
    context.blobs.write(job.file_key(SUMMARY_FILE), summary.model_dump_json(indent=1).encode())
    return Outcome(summary=summary)


def _cuts(job: JobRecord) -> list[Cut]:
    return plan_cuts(given(job.summary).clips, [given(one.video) for one in job.inputs])


def _timeline_sources(context: Context, job: JobRecord, cuts: list[Cut]) -> dict[int, TimelineSource]:
    """Without a timeline to write, no video is opened."""
    if set(job.options.export).isdisjoint(TIMELINE_EXPORTS):
        return {}
    sources = {}
    for index, video in {cut.clip.video: cut.video for cut in cuts}.items():
        with watched(context, origin := job.inputs[index].source) as file:
            sources[index] = read_timeline_source(file, origin, video)
    return sources


def _transcripts(context: Context, job: JobRecord) -> dict[int, Transcript]:
    return {index: speech.transcript for index, speech in read_speeches(context, job).items()}
