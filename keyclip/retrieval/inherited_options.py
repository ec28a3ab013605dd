"""How a stored job heard its videos, for a job that Keyclip itself makes on them."""

from collections.abc import Sequence

from keyclip.options import NO_TRANSCRIPT
from keyclip.schemas.job import JobRecord

_OF_THE_WHOLE_JOB = ("transcribe", "language", "vocabulary", "audio_track", "sampling")


def speech_options(videos: Sequence[tuple[JobRecord, int]]) -> dict[str, object]:
    """Each video comes as a job and its place there. An option on which the jobs differ is left to its default."""
    options: dict[str, object] = {}
    for name in _OF_THE_WHOLE_JOB:
        if len(values := {getattr(job.inputs.options, name) for job, _ in videos}) == 1:
            options[name] = values.pop()
    if all(job.inputs.options.transcript == NO_TRANSCRIPT for job, _ in videos):
        options["transcript"] = NO_TRANSCRIPT
    else:
        files = (job.inputs.sources[index].transcripts for job, index in videos)
        options["transcript"] = [next((file.name for file in own if not file.is_found), "") for own in files]
    options["sentences"] = [
        edit.model_copy(update={"video": place})
        for place, (job, index) in enumerate(videos)
        for edit in job.inputs.options.sentences
        if edit.video == index
    ]
    return options
