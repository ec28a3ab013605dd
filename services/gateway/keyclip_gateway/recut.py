"""Makes a new job from a finished one, with its videos and all that the user has written."""

from collections.abc import Mapping

from keyclip.caption_corrections import corrections_after, without_echoes
from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.errors import KeyclipError
from keyclip.options import Options, revise_options
from keyclip.schemas.job import Input, JobRecord
from keyclip_gateway.submission import checked_webhook_url, store_job


def recut(parent: JobRecord, changes: Mapping[str, object], dispatcher: Dispatcher, key: str | None) -> JobRecord:
    if not parent.finished:
        raise KeyclipError("not_finished", "The job has not finished. Poll it, and re-cut it once it has.")
    fields = dict(changes)
    webhook_url = checked_webhook_url(fields.pop("webhook_url", None), dispatcher.context.settings)
    options = revise_options(parent.options, fields)
    shown = parent.summary.clips if parent.summary else []
    if options.clips:
        options = options.model_copy(update={"clips": without_echoes(options.clips, shown)})
    job = JobRecord(
        inputs=[_inherited(known, parent.options, options) for known in parent.inputs],
        options=options,
        corrections=corrections_after(without_echoes(parent.options.clips or (), shown), parent.corrections),
        parent_id=parent.id,
        owner=parent.owner,
        idempotency_key=key,
        webhook_url=webhook_url,
        timings_s={"save": 0},
    )
    return store_job(job, dispatcher)


def _inherited(known: Input, before: Options, after: Options) -> Input:
    if after.audio_track != before.audio_track:
        return Input(source=known.source)
    known = known.model_copy(update={"features_cached": bool(known.features_key)}, deep=True)
    if after.language != before.language:
        known.transcript_key = None
    if after.beam_width != before.beam_width:
        known.captions.clear()
    return known
