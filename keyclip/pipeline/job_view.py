"""What users are shown of a job."""

from keyclip.pipeline.state_machine import progress
from keyclip.pipeline.table import position
from keyclip.schemas.job import Job, JobBase, JobRecord, JobState, Progress


def view(job: JobRecord, *, with_result: bool = True) -> Job:
    state = job.state
    return Job(
        **{name: getattr(state, name) for name in JobBase.model_fields},
        options=job.inputs.options,
        progress=_progress(state),
        result=job.summary if with_result and state.status in ("running", "succeeded") else None,
        left_out=job.inputs.left_out,
    )


def readable_files(job: JobRecord) -> list[str]:
    state = job.state
    if job.summary and state.status == "running" and position(state.step.name) > position("publish_keyframes"):
        return job.summary.keyframe_paths
    return job.summary.files if job.summary and state.status == "succeeded" else []


def _progress(job: JobState) -> Progress:
    if job.status == "succeeded":
        return Progress(stage="done", fraction=1)
    waiting = job.wait.reason if job.wait else None
    if job.status == "queued":
        return Progress(stage="queued", fraction=0, waiting=waiting)
    return Progress(stage=job.step.stage, fraction=round(progress(job), 4), waiting=waiting)
