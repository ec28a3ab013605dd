"""Which of the user's own captions of a video are searched: those that no later job has changed or withdrawn."""

from collections.abc import Sequence

from keyclip.caption_corrections import Correction, corrections_after, without_echoes
from keyclip.schemas.job import JobRecord


def captions_after(job: JobRecord, video: int, before: Sequence[Correction]) -> list[Correction]:
    """`before` is what earlier jobs on the same video left. There and in the result, each has 0 as its `video`."""
    sent = without_echoes(job.inputs.options.clips or (), job.summary.clips if job.summary else [])
    edits = [edit.model_copy(update={"video": 0}) for edit in sent if edit.video == video]
    inherited = [old.model_copy(update={"video": 0}) for old in job.inputs.corrections if old.video == video]
    # A clip without a caption says nothing of those that other jobs have.
    written = [edit for edit in edits if edit.caption is not None]
    captions = dict.fromkeys([*corrections_after(written, before), *corrections_after(edits, inherited)])
    return [own for own in captions if any(map(str.isalnum, own.caption))]  # A dash removes a caption.
