"""The little of a job's inputs that tells which videos it is of. It is quick to read for thousands of jobs."""

from pydantic import BaseModel

from keyclip.pipeline.recipe import digest
from keyclip.schemas.job import JobRecord, combined_name


class _Video(BaseModel):
    name: str
    content: str


class JobVideos(BaseModel):
    sources: list[_Video]

    @classmethod
    def of(cls, job: JobRecord) -> JobVideos:
        return cls.model_validate(job.inputs, from_attributes=True)

    @property
    def id(self) -> str:
        """The same for all jobs on the same files under the same names."""
        return digest([(source.content, source.name) for source in self.sources])

    @property
    def name(self) -> str:
        return combined_name([source.name for source in self.sources])
