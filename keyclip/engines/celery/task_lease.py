"""The lease that says which worker runs a task, and so may store its artifacts and report its outcome."""

from collections.abc import Callable

from keyclip.engines.celery.dispatch import Dispatcher, lease_key
from keyclip.engines.celery.redis_lease import Lease
from keyclip.pipeline.task import TaskId


class TaskLease(Lease):
    """It is lost once another worker has the task or has done it, or the job has ended."""

    def __init__(self, dispatcher: Dispatcher, task_id: TaskId, on_loss: Callable[[TaskId], object]) -> None:
        """`on_loss` is called from another thread, each second from then on."""
        super().__init__(dispatcher.redis, lease_key(task_id))
        self._jobs, self._task_id, self._on_loss = dispatcher.jobs, task_id, on_loss

    def _keep(self) -> None:
        super()._keep()
        if self._is_over:
            self._on_loss(self._task_id)

    def _extend(self) -> bool:
        """One that has only run out is taken again, so that a restart of Redis costs a long task nothing."""
        is_own = super()._extend() or self._lock.acquire(blocking=False)
        job = self._jobs.state(self._task_id.job_id)
        return bool(is_own and job and self._task_id.number in job.tries)
