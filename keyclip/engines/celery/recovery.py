"""Queues again the tasks that were lost on the way, or with their worker."""

import logging

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.engines.celery.repeating_thread import BEAT_S
from keyclip.pipeline.task import TaskId

log = logging.getLogger(__name__)

_DUTY_KEY = "keyclip:sweeper"
_DUTY_S = 3 * BEAT_S


class Recovery:
    """One process looks at a time, and keeps that duty while it lives, because it takes two looks to be sure."""

    def __init__(self, dispatcher: Dispatcher, process_id: str) -> None:
        self._dispatcher, self._id = dispatcher, process_id
        self._unattended: set[TaskId] = set()

    def requeue_lost_tasks(self) -> None:
        redis = self._dispatcher.redis
        redis.set(_DUTY_KEY, self._id, nx=True, ex=_DUTY_S)
        if redis.get(_DUTY_KEY) != self._id.encode():
            return
        redis.expire(_DUTY_KEY, _DUTY_S)
        unattended = self._dispatcher.unattended_tasks()
        lost = unattended.keys() & self._unattended
        for task_id in lost:
            job = unattended[task_id]
            log.info("Task queued again", extra={"job_id": job.id, "step": job.step.name, "task": task_id.number})
            self._dispatcher.send(job, [task_id])
        self._unattended = unattended.keys() - lost
