"""Turns a request into a stored job. Once this returns, the video and the job survive a crash."""

import hashlib
import logging
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from fastapi import Request
from redis import RedisError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.errors import KeyclipError
from keyclip.options import MOST_VIDEOS, Options
from keyclip.pipeline import state_machine
from keyclip.schemas.job import TOO_MANY_FILES, JobInputs, JobRecord, JobState
from keyclip.schemas.source import Source, display_name, relative_folder
from keyclip.settings import Settings
from keyclip.storage import in_place_sources
from keyclip.storage.blobs import Writable
from keyclip_gateway.music_part import chosen_music, naming_music
from keyclip_gateway.resumable_uploads import ResumableUploads, Upload
from keyclip_gateway.routes.upload_withdrawal import refuse_if_withdrawn
from keyclip_gateway.transcript_parts import NOT_UPLOADED, naming_transcripts, with_sidecars, with_uploaded_transcripts
from keyclip_gateway.uploads import FILE_SCHEMA, HOW_TO_SEND, TRANSCRIPT_PARTS, FilePart, Form, check_size, receive_form
from keyclip_gateway.webhook_addresses import check_webhook_url

log = logging.getLogger(__name__)

ReadOptions = Callable[[Mapping[str, str]], Options]
# Far longer than it takes to upload the rest of a job's videos.
UNCLAIMED_UPLOAD_S = 7 * 86_400


async def submit(
    request: Request,
    dispatcher: Dispatcher,
    read_options: ReadOptions,
    idempotency_key: str | None = None,
    *,
    takes_transcripts: bool = True,
) -> JobRecord:
    settings, owner, started_s = dispatcher.settings, request.state.owner, time.monotonic()
    # Refuse before a long upload, not after it.
    await run_in_threadpool(dispatcher.jobs.check_room, owner, idempotency_key, settings.max_queued_jobs)
    uploads = _Uploads(dispatcher)
    try:
        with uploads:
            form = await receive_form(request, uploads.create, settings.max_upload_gb)
            repeated_key = idempotency_key if any(form.fields.get("upload", [])) else None
            if repeated_key and (earlier := await run_in_threadpool(dispatcher.jobs.of_request, owner, repeated_key)):
                return earlier  # The first request has used its uploads up.
            form = await run_in_threadpool(uploads.take_resumable, form, owner)
            if not takes_transcripts and any(part.field != "file" for part in form.files):
                raise KeyclipError("no_file", f"This takes no transcript or music. {HOW_TO_SEND}")
            job = await run_in_threadpool(_job, form, uploads.sources, read_options, settings)
            job.state.owner, job.state.idempotency_key = owner, idempotency_key
            await run_in_threadpool(uploads.complete)
        job.state.timings_s["save"] = time.monotonic() - started_s
        stored = await run_in_threadpool(store_job, job, dispatcher)
        await run_in_threadpool(uploads.delete_resumable)
        return stored
    except KeyclipError, ClientDisconnect:
        await run_in_threadpool(uploads.delete_unclaimed)
        raise


class _Uploads(ExitStack):
    """Holds the blob that is being written. Leaving it by an error drops that blob."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__()
        self._dispatcher = dispatcher
        self.sources: list[Source] = []
        self._resumable, self._taken = ResumableUploads(dispatcher), list[Upload]()

    def create(self, _part: FilePart) -> Writable:
        self.complete()
        self.sources.append(Source(name="", fingerprint="", content=uuid.uuid4().hex))
        return self.enter_context(self._dispatcher.storage.blobs.create(self.sources[-1].key))

    def take_resumable(self, form: Form, owner: str) -> Form:
        """Joins the pieces of each upload that the form names, as if it had come as a `file`."""
        fields, files = dict(form.fields), list(form.files)
        self._taken = [self._resumable.get(url.rpartition("/")[2], owner) for url in fields.pop("upload", []) if url]
        if self._taken and any(part.field == "file" for part in files):
            raise KeyclipError("no_file", "Give every video as `file`, or every one as `upload`.")
        if len(self._taken) > MOST_VIDEOS:
            raise TOO_MANY_FILES.error()
        if any(upload.offset_bytes < upload.length_bytes for upload in self._taken):
            raise KeyclipError("not_finished", "The upload is not whole yet. Send the rest of it first.")
        check_size(sum(upload.length_bytes for upload in self._taken), self._dispatcher.settings.max_upload_gb)
        for upload in self._taken:
            part, digest = FilePart("file", None, upload.file_name), hashlib.sha256()
            blob = self.create(part)
            for piece in self._resumable.pieces(upload):
                digest.update(piece)
                blob.write(piece)
            files.append(replace(part, sha256=digest.hexdigest()))
        return Form(fields, files)

    def delete_resumable(self) -> None:
        with suppress(RedisError):  # They expire too.
            for upload in self._taken:
                self._resumable.delete(upload)

    def complete(self) -> None:
        # Should this process die between the video and the record, the video is already in the trash.
        self._dispatcher.jobs.trash.add((source.video_prefix for source in self.sources[-1:]), UNCLAIMED_UPLOAD_S)
        self.close()

    def delete_unclaimed(self) -> None:
        with suppress(KeyclipError, OSError, RedisError):
            for source in self.sources:
                if not self._dispatcher.jobs.is_in_use(source):
                    self._dispatcher.storage.blobs.delete_under(source.video_prefix)


def _job(form: Form, uploads: list[Source], read_options: ReadOptions, settings: Settings) -> JobRecord:
    fields = form.values
    locations = [location for location in form.fields.get("source", []) if location]
    fields.pop("source", None)
    webhook_url = checked_webhook_url(fields.pop("webhook_url", None), settings)
    options = read_options(fields)
    if options.transcript_files:
        raise KeyclipError("invalid_option", NOT_UPLOADED)
    uploaded = [(part, upload.content) for part, upload in zip(form.files, uploads, strict=True)]
    music = chosen_music(options, uploaded)
    files = [each for each in uploaded if each[0].field == "file"]
    transcripts = [each for each in uploaded if each[0].field in TRANSCRIPT_PARTS]
    if not files and not locations:  # A transcript alone is the input, whichever field it came in.
        files, transcripts = transcripts, []
    if bool(locations) == bool(files):
        raise KeyclipError("no_file", f"The form needs either `file` or `source`. {HOW_TO_SEND}")
    if len(locations) + len(files) > MOST_VIDEOS:
        raise TOO_MANY_FILES.error()
    videos = [
        Source(
            name=display_name(part.file_name),
            folder=relative_folder(part.file_name),
            fingerprint=part.sha256,
            content=content,
        )
        for part, content in files
    ]
    for location in locations:
        fingerprint, content = in_place_sources.fingerprint(location, settings), uuid.uuid4().hex
        videos.append(Source(name=display_name(location), fingerprint=fingerprint, content=content, location=location))
    videos = [with_sidecars(video, options, settings) for video in with_uploaded_transcripts(videos, transcripts)]
    inputs = JobInputs(sources=videos, options=naming_music(naming_transcripts(options, videos), music), music=music)
    return JobRecord(JobState(name=inputs.name, webhook_url=webhook_url), inputs)


def checked_webhook_url(given: object, settings: Settings) -> str | None:
    if not given:
        return None
    check_webhook_url(url := str(given), settings)
    return url


def store_job(job: JobRecord, dispatcher: Dispatcher) -> JobRecord:
    state, store = job.state, dispatcher.jobs
    uploads = [source for source in job.inputs.files if source.location is None and not state.parent_id]
    for upload in uploads:
        # An earlier copy can be missing after a partial restore. The new one then takes its place.
        if (earlier := store.stored_copy(state.owner, upload)) and not dispatcher.storage.blobs.has(earlier.key):
            store.stop_sharing(state.owner, upload)
    stored = store.add(job, dispatcher.settings.max_queued_jobs)
    refuse_if_withdrawn(stored, dispatcher)
    if stored.state.id == state.id:
        log.info("Job accepted", extra={"job_id": state.id})
        if state_machine.needs_plan(stored.state):
            dispatcher.start(stored.state)
    in_use = {source.content for source in stored.inputs.files}
    store.trash.add(upload.video_prefix for upload in uploads if upload.content not in in_use)
    if _request(stored) != _request(job):
        raise KeyclipError("key_reused", "This Idempotency-Key was used for another request. Send a new one.")
    return stored


def _request(job: JobRecord) -> tuple[object, ...]:
    sent = job.inputs.as_sent or job.inputs
    return [source.fingerprint for source in sent.files], sent.options, job.state.webhook_url


def form_description(fields: dict[str, Any]) -> dict[str, Any]:
    """For OpenAPI. FastAPI cannot see the form of a route that streams its body."""
    video = {
        "file": FILE_SCHEMA | {"description": "The video, or a transcript alone. Repeat it for one reel from several."},
        "upload": {"type": "string", "description": "In place of `file`: the URL of a resumable upload that is whole."},
        "source": {"type": "string", "description": "In place of `file`: a path or s3:// URL that the server allows."},
        "webhook_url": {"type": "string", "description": "Is called when the job ends."},
    }
    schema = {"type": "object", "properties": video | fields}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}
