"""Makes a preview of a job's video in a worker, for a gateway that waits for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pkgutil import resolve_name

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.engines.celery.job_store import NO_SUCH_JOB, indexing_job_id
from keyclip.engines.celery.search_calls import PreviewCall, is_heard
from keyclip.errors import CANCELED, KeyclipError
from keyclip.media.deadline import open_with_deadline
from keyclip.media.demuxer import VideoFile
from keyclip.media.video_info import VideoInfo
from keyclip.models.registry import load_model
from keyclip.retrieval.documents import JobArtifacts
from keyclip.schemas.job import JobRecord


def make_preview(dispatcher: Dispatcher, call: PreviewCall) -> bytes:
    if (job := dispatcher.jobs.get(call.job_id, with_summary=False)) is None:
        raise NO_SUCH_JOB.error()

    @contextmanager
    def open_video() -> Iterator[VideoFile]:
        """Reading stops once the viewer has moved on, which leaves the cores to what they want now."""
        with open_with_deadline(dispatcher.storage, job.inputs.sources[call.video_index], call.video_index) as file:

            def on_packet() -> None:
                file.on_packet()
                if not is_heard(dispatcher.redis, call.reply_to):
                    raise CANCELED.error()

            yield replace(file, on_packet=on_packet)

    models = {name: load_model(name, dispatcher.settings) for name in call.wanted.models}
    video = _video_info(dispatcher, job, call.video_index)
    preview: bytes = resolve_name(call.wanted.function)(open_video, video, call.wanted, **models)
    return preview


def _video_info(dispatcher: Dispatcher, job: JobRecord, index: int) -> VideoInfo:
    """A job of an earlier release has it under a key that is no longer derived."""
    measured_again = dispatcher.jobs.get(indexing_job_id(job.inputs.sources[index].content))
    for record, place in ((job, index), (measured_again, 0)):
        if record and (keys := JobArtifacts(record, dispatcher.storage).of(place, ["video"])):
            return VideoInfo.model_validate_json(dispatcher.storage.read_artifact(keys["video"]))
    raise KeyclipError("unavailable", "The video has yet to be indexed. Try again later.")
