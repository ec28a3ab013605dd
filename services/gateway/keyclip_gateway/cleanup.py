"""Deletes what nothing refers to, and finished jobs past their retention, if one is set."""

from keyclip_gateway.job_access import JobAccess

_RETRY_AFTER_S = 300


def clean_up(jobs: JobAccess) -> None:
    store, blobs = jobs.dispatcher.jobs, jobs.dispatcher.storage.blobs
    if days := jobs.dispatcher.settings.retention_days:
        for job in store.get_many(store.finished.due(since_s=days * 86_400)):
            jobs.delete(job)
    for prefix in store.trash.due():
        if store.trash.claim(prefix, _RETRY_AFTER_S):
            blobs.delete_under(prefix)
            store.trash.remove(prefix)
    blobs.delete_abandoned()
