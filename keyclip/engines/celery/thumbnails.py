"""Decodes a small picture of any moment of a job's video. None is stored, as most hits are never looked at."""

import cv2

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.engines.celery.job_store import NO_SUCH_JOB, indexing_job_id
from keyclip.engines.celery.search_calls import ThumbnailCall
from keyclip.errors import KeyclipError
from keyclip.media.deadline import open_with_deadline
from keyclip.media.frame_reader import FrameReader
from keyclip.media.video_info import VideoInfo
from keyclip.retrieval.documents import JobArtifacts
from keyclip.schemas.job import JobRecord
from keyclip.settings import usable_cores

_LONGEST_SIDE_PX = 480


def thumbnail(dispatcher: Dispatcher, call: ThumbnailCall) -> bytes:
    if (job := dispatcher.jobs.get(call.job_id, with_summary=False)) is None:
        raise NO_SUCH_JOB.error()
    video = _video_info(dispatcher, job, call.video_index)
    with open_with_deadline(dispatcher.storage, job.inputs.sources[call.video_index], call.video_index) as file:
        (rgb,) = FrameReader(file, video, usable_cores()).pictures([call.time_ms / 1000])
    scale = min(_LONGEST_SIDE_PX / max(rgb.shape), 1)
    small = cv2.resize(rgb, [max(round(side * scale), 1) for side in rgb.shape[1::-1]], interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small[..., ::-1])[1].tobytes()


def _video_info(dispatcher: Dispatcher, job: JobRecord, index: int) -> VideoInfo:
    """A job of an earlier release has it under a key that is no longer derived."""
    measured_again = dispatcher.jobs.get(indexing_job_id(job.inputs.sources[index].content))
    for record, place in ((job, index), (measured_again, 0)):
        if record and (keys := JobArtifacts(record, dispatcher.storage).of(place, ["video"])):
            return VideoInfo.model_validate_json(dispatcher.storage.read_artifact(keys["video"]))
    raise KeyclipError("unavailable", "The video has yet to be indexed. Try again later.")
