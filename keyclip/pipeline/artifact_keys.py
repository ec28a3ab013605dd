"""Derives each artifact's key from its step's inputs, declared options, models and version. It reads no store."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from keyclip.pipeline.recipe import Recipe, digest
from keyclip.pipeline.step import JOB_VALUES, FanOut, Part, Step
from keyclip.pipeline.table import steps_of
from keyclip.schemas.job import JobInputs, scratch_prefix
from keyclip.transcripts.sentence_edits import SentenceEdit


class ArtifactKeys:
    """Those of one job."""

    def __init__(self, job_id: str, inputs: JobInputs, last_step: str, recipe: Recipe) -> None:
        self._job_id, self._inputs, self._recipe = job_id, inputs, recipe
        self.steps = steps_of(inputs.options, last_step)
        self._digest = cache(self._derive)
        self.declared_options = cache(self._declared_options)

    def key(self, step: Step, artifact: str, part: Part) -> str:
        name = self._digest(step, part)
        if step.keeps(artifact) and part.video is not None:
            return f"{self._inputs.sources[part.video].artifacts_prefix}/{artifact}-{name}"
        return f"{self.scratch_of(artifact)}/{name}"

    def scratch_of(self, artifact: str) -> str:
        return f"{scratch_prefix(self._job_id)}/{artifact}"

    def writer(self, artifact: str, reader: Step) -> Step | None:
        """None if the job's options leave out every earlier step that writes it."""
        earlier = self.steps[: self.steps.index(reader)]
        return next((step for step in reversed(earlier) if artifact in step.outputs), None)

    def sentence_edits(self, videos: Iterable[int]) -> list[SentenceEdit]:
        wanted = set(videos)
        return [edit for edit in self._inputs.options.sentences if edit.video in wanted and edit.text]

    def _declared_options(self, step: Step) -> dict[str, Any]:
        return self._inputs.options.model_dump(mode="json", include=set(step.options))

    def _derive(self, step: Step, part: Part) -> str:
        inputs = [self._identity(name, step, part) for name in step.reads]
        models = [self._recipe.get(name) for name in step.models]
        return digest(step.function, step.version, part.item, inputs, self.declared_options(step), models)

    def _identity(self, name: str, reader: Step, part: Part) -> object:
        """Changes whenever what the reader gets under this name could."""
        videos = range(len(self._inputs.sources)) if part.video is None else [part.video]
        if name in JOB_VALUES:
            return self._identity_of_value(name, list(videos))
        if (writer := self.writer(name, reader)) is None:
            return None
        if writer.scope == "job":
            return self._digest(writer, Part())
        if writer.scope == reader.scope:
            return self._digest(writer, part)
        # All of the writer's parts: how each is made, and what says which there are.
        return [self._digest(writer, Part(video)) for video in videos], self._listing(writer.fan_out, writer, part)

    def _listing(self, fan_out: FanOut | None, writer: Step, part: Part) -> object:
        if fan_out is None:
            return None
        listing = self._identity(fan_out.artifact, writer, Part(part.video))
        return [listing, self._listing(fan_out.within, writer, part)] if fan_out.within else listing

    def _identity_of_value(self, name: str, videos: list[int]) -> object:
        sources = [self._inputs.sources[video] for video in videos]
        if name == "video_file":
            return [source.content for source in sources]
        if name == "source":
            return [source.model_dump() for source in sources]
        if name == "transcript_files":
            return [(file.name, file.fingerprint, file.is_found) for source in sources for file in source.transcripts]
        if name == "sentence_edits":
            return [(edit.start_s, edit.end_s, edit.text) for edit in self.sentence_edits(videos)]
        if name == "music_file":
            return self._inputs.music and self._inputs.music.fingerprint
        if name == "corrections":
            return [correction.model_dump() for correction in self._inputs.corrections]
        return self._job_id  # Its name and timings are this job's alone.
