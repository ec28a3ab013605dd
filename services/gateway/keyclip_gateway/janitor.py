"""Deletes what nothing refers to, and finished jobs past their retention, if one is set."""

import time

from keyclip.queue.records import FINISHED, TRASH
from keyclip_gateway.service import Jobs

_RETRY_AFTER_S = 300


def tidy(jobs: Jobs) -> None:
    dispatcher, now_s = jobs.dispatcher, time.time()
    records, context = dispatcher.records, dispatcher.context
    if days := context.settings.retention_days:
        for job in records.get_many(records.due(FINISHED, now_s - days * 86_400)):
            jobs.delete(job)
    for prefix in records.due(TRASH, now_s):
        # Put off first, so that one which cannot be deleted does not stay in the way of the rest.
        records.discard([prefix], _RETRY_AFTER_S)
        context.blobs.delete_under(prefix)
        context.handoff.delete_under(prefix)
        dispatcher.redis.zrem(TRASH, prefix)
    context.blobs.delete_abandoned()
