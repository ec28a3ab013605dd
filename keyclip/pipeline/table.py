"""The phases of a job, in order: which service runs each, and the parts into which it falls."""

from collections.abc import Callable
from typing import NamedTuple

from keyclip.schemas.job import JobRecord, Phase, Service

CAPTION_BATCH = 8


class Part(NamedTuple):
    """What one step works on."""

    video: int | None = None
    number: int = 0
    """Of the video's chunk, or of the batch."""


def _whole(wanted: object) -> list[Part]:
    return [Part()] if wanted else []


def _to_probe(job: JobRecord) -> list[Part]:
    all_known = all(one.features_cached for one in job.inputs)
    return [] if all_known and not job.issued else [Part(index) for index in range(len(job.inputs))]


def _to_join(job: JobRecord) -> list[Part]:
    return [Part(index) for index, one in enumerate(job.inputs) if not one.features_cached]


def _to_measure(job: JobRecord) -> list[Part]:
    videos = ((index, one.video) for index, one in enumerate(job.inputs) if not one.features_cached)
    return [Part(index, number) for index, video in videos if video for number in range(len(video.chunk_starts_s))]


def _to_transcribe(job: JobRecord) -> list[Part]:
    unheard = ((index, one.video) for index, one in enumerate(job.inputs) if not one.transcript_key)
    return [
        Part(index, number)
        for index, video in unheard
        if job.options.transcribe and video and video.sound
        for number in range(len(video.speech_starts_s))
    ]


def _to_caption(job: JobRecord) -> list[Part]:
    return [Part(number=number) for number, _ in enumerate(job.uncaptioned[::CAPTION_BATCH])]


class PhaseFacts(NamedTuple):
    service: Service
    stage: str
    """The name that users see, from the paper where it has one."""
    parts: Callable[[JobRecord], list[Part]]
    """They must stay the same while any of the phase's steps is open."""


PHASES: dict[Phase, PhaseFacts] = {
    "probe": PhaseFacts("features", "extract_features", _to_probe),
    "chunk": PhaseFacts("features", "extract_features", _to_measure),
    "join": PhaseFacts("features", "extract_features", _to_join),
    "transcribe": PhaseFacts("speech", "transcribe", _to_transcribe),
    "sentences": PhaseFacts("speech", "transcribe", lambda job: _whole(_to_transcribe(job))),
    "survey": PhaseFacts("classifier", "match", lambda job: _whole(job.options.query and job.options.captions)),
    "describe": PhaseFacts("captioner", "match", _to_caption),
    "match": PhaseFacts("speech", "match", lambda job: _whole(job.options.query)),
    "select": PhaseFacts("classifier", "classify", _whole),
    "drop": PhaseFacts("classifier", "drop", lambda job: _whole(job.summary and job.summary.keyframe_paths)),
    "caption": PhaseFacts("captioner", "caption", _to_caption),
    "render": PhaseFacts(
        "renderer", "render", lambda job: _whole(job.options.reel and job.summary and job.summary.clips)
    ),
    "publish": PhaseFacts("renderer", "publish", _whole),
}


def part(job: JobRecord, index: int) -> Part:
    """What the step of this index works on, in the job's present phase."""
    return PHASES[job.phase].parts(job)[index]


def shares(job: JobRecord) -> dict[Phase, float]:
    """Each phase's rough part of the job's time, for showing progress."""
    options = job.options
    weights: dict[Phase, float] = {"probe": 2, "chunk": 40, "join": 1, "select": 1, "drop": 3, "publish": 1}
    weights |= {"transcribe": 60 * options.transcribe, "describe": 40 * bool(options.query and options.captions)}
    weights |= {"caption": 15 * options.captions, "render": 30 * options.reel}
    if job.parent_id:
        weights["chunk"] = 0
    return {phase: weights.get(phase, 0) / sum(weights.values()) for phase in PHASES}
