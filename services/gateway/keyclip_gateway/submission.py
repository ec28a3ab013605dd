"""Turns a request into a stored job. Once this returns, the video and the job survive a crash."""

import logging
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

from fastapi import Request
from starlette.concurrency import run_in_threadpool

from keyclip import sources
from keyclip.errors import KeyclipError
from keyclip.job import JobRecord, Source, display_name
from keyclip.options import Options
from keyclip.queue.dispatch import Dispatcher
from keyclip.queue.records import TRASH
from keyclip.settings import Settings
from keyclip_gateway.addresses import check_webhook_url
from keyclip_gateway.upload import HOW_TO_SEND, Form, receive_form

log = logging.getLogger(__name__)

ReadOptions = Callable[[Mapping[str, str]], Options]
# Far longer than it takes to sync a video and store its job.
_UNCLAIMED_VIDEO_S = 3600


async def submit(
    request: Request, dispatcher: Dispatcher, read_options: ReadOptions, idempotency_key: str | None = None
) -> JobRecord:
    settings, owner, started_s = dispatcher.context.settings, request.state.owner, time.monotonic()
    # Refuse before a long upload, not after it.
    await run_in_threadpool(dispatcher.records.check_room, owner, idempotency_key, settings.max_queued_jobs)
    upload = Source(name="", fingerprint="", content=uuid.uuid4().hex)
    with ExitStack() as writing:
        create = dispatcher.context.blobs.create
        form = await receive_form(request, lambda: writing.enter_context(create(upload.key)), settings.max_upload_gb)
        job = await run_in_threadpool(_job, form, upload.content, read_options, settings)
        job.owner, job.idempotency_key = owner, idempotency_key
        # Should this process die between the video and the record, the video is already in the trash.
        await run_in_threadpool(dispatcher.redis.zadd, TRASH, {upload.video_prefix: time.time() + _UNCLAIMED_VIDEO_S})
        await run_in_threadpool(writing.close)
    job.timings_s["save"] = time.monotonic() - started_s
    return await run_in_threadpool(_store, job, dispatcher)


def _job(form: Form, content: str, read_options: ReadOptions, settings: Settings) -> JobRecord:
    fields = dict(form.fields)
    location, webhook_url = fields.pop("source", None) or None, fields.pop("webhook_url", None) or None
    options = read_options(fields)
    if (location is None) == (form.file_name is None):
        raise KeyclipError("no_file", f"The form needs either `file` or `source`. {HOW_TO_SEND}")
    if webhook_url:
        check_webhook_url(webhook_url, settings)
    source = Source(
        name=display_name(location or form.file_name or ""),
        fingerprint=sources.fingerprint(location, settings) if location else form.file_sha256,
        content=content,
        location=location,
    )
    return JobRecord(source=source, options=options, webhook_url=webhook_url)


def _store(job: JobRecord, dispatcher: Dispatcher) -> JobRecord:
    steps = dispatcher.next_steps(job)
    if job.source.location is None and (earlier := dispatcher.records.stored_copy(job)):
        try:
            dispatcher.context.blobs.open(earlier.key).close()
        except FileNotFoundError:  # As after a partial restore. The new copy takes its place.
            dispatcher.records.stop_sharing(job)
    try:
        stored = dispatcher.records.add(job, dispatcher.context.settings.max_queued_jobs)
    except KeyclipError:
        dispatcher.context.blobs.delete_under(job.source.video_prefix)
        raise
    if stored.id == job.id:
        log.info("Job accepted", extra={"job_id": job.id})
        dispatcher.send(stored, steps)
    if stored.source.content != job.source.content:
        dispatcher.redis.zadd(TRASH, {job.source.video_prefix: 0})
    if _request(stored) != _request(job):
        raise KeyclipError("key_reused", "This Idempotency-Key was used for another request. Send a new one.")
    return stored


def _request(job: JobRecord) -> tuple[object, ...]:
    return job.source.fingerprint, job.options, job.webhook_url


def form_description(fields: dict[str, Any]) -> dict[str, Any]:
    """For OpenAPI. FastAPI cannot see the form of a route that streams its body."""
    video = {
        "file": {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"},
        "source": {"type": "string", "description": "In place of `file`: a path or s3:// URL that the server allows."},
        "webhook_url": {"type": "string", "description": "Is called when the job ends."},
    }
    schema = {"type": "object", "properties": video | fields}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}
