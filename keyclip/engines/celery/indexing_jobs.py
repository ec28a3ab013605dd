"""Jobs that measure a video again for the search index alone. No user sees them, and they give way to all others."""

from datetime import timedelta

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.engines.celery.due_schedule import Schedule
from keyclip.engines.celery.job_store import indexing_job_id
from keyclip.options import Options, parse_options
from keyclip.retrieval.documents import INDEXING_STEPS, IndexModels
from keyclip.retrieval.inherited_options import speech_options
from keyclip.schemas.job import JobInputs, JobRecord, JobState, now

# As when a video that was read in place has gone.
_RETRY_AFTER = timedelta(days=1)
_CLAIM_S = 60


class IndexingJobs:
    def __init__(self, dispatcher: Dispatcher, models: IndexModels) -> None:
        self._dispatcher, self._jobs, self._models = dispatcher, dispatcher.jobs, models
        self._wanted = Schedule(dispatcher.redis, "keyclip:search:unmeasured")

    def request(self, content: str) -> bool:
        """False if the last try failed, and the next is not soon."""
        earlier = self._jobs.state(indexing_job_id(content))
        if earlier and earlier.error and earlier.finished_at:
            self._wanted.add([content], (earlier.finished_at + _RETRY_AFTER - now()).total_seconds())
            return False
        if earlier is None or earlier.finished:
            self._wanted.add([content], _CLAIM_S if earlier else 0)
        return True

    def withdraw(self, content: str) -> None:
        self._wanted.remove(content)

    def start_due(self) -> None:
        """Each has one task out at a time, and together they take half of the feature processes."""
        presence = self._dispatcher.presence
        room = max(presence.ready_processes("features") // 2, 1) - self._jobs.indexing_count()
        if room > 0 and (due := self._wanted.due(most=room)) and self._models.fit(presence.offered_recipe()):
            for content in due:
                if self._wanted.claim(content, _CLAIM_S):
                    self._start(content)
                    self._wanted.remove(content)

    def _start(self, content: str) -> None:
        jobs = self._jobs.get_many(self._jobs.users_of(content))
        jobs = [job for job in jobs if any(source.content == content for source in job.inputs.sources)]  # Not left out.
        if not (users := sorted((job for job in jobs if job.state.status == "succeeded"), key=preference)):
            return
        index = [source.content for source in users[0].inputs.sources].index(content)
        inputs = JobInputs(sources=[users[0].inputs.sources[index]], options=_options(users, index))
        owner, last_step = users[0].state.owner, INDEXING_STEPS[-1].name
        state = JobState(id=indexing_job_id(content), name=inputs.name, owner=owner, last_step=last_step)
        if self._jobs.add_indexing_job(JobRecord(state, inputs)):
            self._dispatcher.start(state)


def preference(job: JobRecord) -> tuple[bool, float]:
    """Sorts a video's jobs, the one that stands for it first: the newest, but one on it alone before a reel of many."""
    return len(job.inputs.sources) > 1, -job.state.created_at.timestamp()


def _options(best_first: list[JobRecord], index: int) -> Options:
    options = speech_options([(best_first[0], index)])
    if any(job.inputs.options.transcribe for job in best_first):
        options["transcribe"] = True
    elif "image_encoder" not in best_first[0].state.recipe:  # In the first release, False was only the default.
        options["transcribe"] = None
    return parse_options(options)
