"""Makes a new job from a finished one, with its videos and all that the user has written."""

from collections.abc import Mapping

from keyclip.caption_corrections import corrections_after, without_echoes
from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.errors import KeyclipError
from keyclip.options import revise_options
from keyclip.schemas.job import JobInputs, JobRecord, JobState
from keyclip_gateway.submission import checked_webhook_url, store_job


def recut(parent: JobRecord, changes: Mapping[str, object], dispatcher: Dispatcher, key: str | None) -> JobRecord:
    """It inherits nothing that was computed. It finds that as any job on the same videos would, by its keys."""
    if not parent.state.finished:
        raise KeyclipError("not_finished", "The job has not finished. Poll it, and re-cut it once it has.")
    fields = dict(changes)
    webhook_url = checked_webhook_url(fields.pop("webhook_url", None), dispatcher.settings)
    options = revise_options(parent.inputs.options, fields)
    shown = parent.summary.clips if parent.summary else []
    if options.clips:
        options = options.model_copy(update={"clips": without_echoes(options.clips, shown)})
    edits = without_echoes(parent.inputs.options.clips or (), shown)
    corrections = corrections_after(edits, parent.inputs.corrections)
    state = JobState(
        name=parent.state.name,
        parent_id=parent.state.id,
        owner=parent.state.owner,
        idempotency_key=key,
        webhook_url=webhook_url,
        timings_s={"save": 0},
    )
    inputs = JobInputs(sources=parent.inputs.sources, options=options, corrections=corrections)
    return store_job(JobRecord(state, inputs), dispatcher)
