"""Makes a new job from a finished one, with its videos and all that the user has written."""

import uuid
from dataclasses import replace

from keyclip.caption_corrections import corrections_after, without_echoes
from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.errors import KeyclipError
from keyclip.options import Options, revise_options
from keyclip.pipeline.bad_videos import counts_on_places, without_source
from keyclip.schemas.job import JobInputs, JobRecord, JobState
from keyclip.schemas.source import Source, StoredFile
from keyclip.settings import Settings
from keyclip_gateway.music_part import chosen_music, naming_music
from keyclip_gateway.recut_request import Changes
from keyclip_gateway.submission import UNCLAIMED_UPLOAD_S, checked_webhook_url, store_job
from keyclip_gateway.transcript_parts import NOT_UPLOADED, naming_transcripts, with_sidecars, with_uploaded_transcripts
from keyclip_gateway.uploads import FilePart


def recut(parent: JobRecord, changes: Changes, dispatcher: Dispatcher, key: str | None) -> JobRecord:
    """It inherits nothing that was computed. It finds that as any job on the same videos would, by its keys."""
    if not parent.state.finished:
        raise KeyclipError("not_finished", "The job has not finished. Poll it, and re-cut it once it has.")
    fields = dict(changes.fields)
    webhook_url = checked_webhook_url(fields.pop("webhook_url", None), dispatcher.settings)
    if (gone := fields.pop("without", None)) not in (None, ""):
        parent = replace(parent, inputs=_without(parent.inputs, str(gone)), summary=None)
    options = revise_options(parent.inputs.options, fields)
    shown = parent.summary.clips if parent.summary else []
    if options.clips:
        clips = without_echoes(options.clips, shown, parent.inputs.options.clips or ())
        options = options.model_copy(update={"clips": clips})
    edits = without_echoes(parent.inputs.options.clips or (), shown)
    corrections = corrections_after(edits, parent.inputs.corrections)
    state = JobState(
        name=parent.inputs.name,
        parent_id=parent.state.id,
        owner=parent.state.owner,
        idempotency_key=key,
        webhook_url=webhook_url,
        timings_s={"save": 0},
    )
    uploads = [(part, uuid.uuid4().hex) for part, _ in changes.files]
    sources = _sources(parent.inputs, options, uploads, dispatcher.settings)
    music = chosen_music(options, uploads, parent.inputs.music)
    options = naming_music(naming_transcripts(options, sources), music)
    for (_, content), (_, data) in zip(uploads, changes.files, strict=True):
        stored = StoredFile(name="", fingerprint="", content=content)
        dispatcher.jobs.trash.add([stored.video_prefix], UNCLAIMED_UPLOAD_S)
        dispatcher.storage.blobs.write(stored.key, data)
    inputs = JobInputs(sources=sources, options=options, music=music, corrections=corrections)
    return store_job(JobRecord(state, inputs), dispatcher)


def _without(inputs: JobInputs, typed: str) -> JobInputs:
    count = len(inputs.sources)
    if count == 1 or typed not in map(str, range(count)):
        raise KeyclipError("invalid_option", "without: give the number of one of several videos, counted from 0.")
    if counts_on_places(inputs):
        raise KeyclipError("invalid_option", "without: your own clips and captions count on every video's place.")
    return without_source(inputs, int(typed))


def _sources(
    parent: JobInputs, options: Options, uploads: list[tuple[FilePart, str]], settings: Settings
) -> list[Source]:
    """The parent's, without a transcript that the option no longer names, and with any new one."""
    videos = parent.sources
    if options.transcript != parent.options.transcript:
        if options.transcript_files:
            raise KeyclipError("invalid_option", NOT_UPLOADED)
        videos = [
            video.model_copy(update={"transcripts": [file for file in video.transcripts if file.is_found]})
            for video in videos
        ]
    return [with_sidecars(video, options, settings) for video in with_uploaded_transcripts(videos, uploads)]
