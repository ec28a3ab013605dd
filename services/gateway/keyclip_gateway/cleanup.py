"""Deletes what nothing refers to, and finished jobs past their retention, if one is set."""

from keyclip_gateway.job_access import Jobs

_RETRY_AFTER_S = 300


def tidy(jobs: Jobs) -> None:
    records, context = jobs.dispatcher.records, jobs.dispatcher.context
    if days := context.settings.retention_days:
        for job in records.get_many(records.finished.due(since_s=days * 86_400)):
            jobs.delete(job)
    for prefix in records.trash.due():
        if records.trash.claim(prefix, _RETRY_AFTER_S):
            context.blobs.delete_under(prefix)
            context.handoff.delete_under(prefix)
            records.trash.remove(prefix)
    context.blobs.delete_abandoned()
