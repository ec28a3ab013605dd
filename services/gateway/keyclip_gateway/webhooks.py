"""Tells users' servers that a job has ended: signed and retried as Standard Webhooks specifies."""

import asyncio
import json
import logging
import threading

import httpx

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.errors import KeyclipError, given
from keyclip.pipeline.job_view import view
from keyclip.schemas.job import JobRecord
from keyclip.settings import Settings
from keyclip.webhook_messages import RETRY_AFTER_S, is_settled_by, webhook_headers
from keyclip_gateway.webhook_addresses import resolve

log = logging.getLogger(__name__)

_TIMEOUT_S = 15
_AT_ONCE = 16
_ATTEMPTS = "keyclip:webhook-attempts:"


class Webhooks:
    """Any number of gateways share the schedule. If one dies in a delivery, another repeats it."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._redis = dispatcher, dispatcher.redis
        self._schedule = dispatcher.jobs.webhooks
        self._room = threading.Semaphore(_AT_ONCE)

    def deliver_due(self) -> None:
        for job_id in self._schedule.due():
            if not self._room.acquire(blocking=False):
                return
            threading.Thread(target=self._claim_and_deliver, args=(job_id,), daemon=True).start()

    def _claim_and_deliver(self, job_id: str) -> None:
        try:
            if self._schedule.claim(job_id, _TIMEOUT_S + 5):
                self._deliver(job_id)
        except Exception as error:
            log.warning("A webhook's delivery will be tried again: %r", error, extra={"job_id": job_id})
        finally:
            self._room.release()

    def _deliver(self, job_id: str) -> None:
        job = self._dispatcher.jobs.get(job_id)
        settled = job is None or _post(job, self._dispatcher.settings)
        attempts = self._redis.incr(_ATTEMPTS + job_id)
        if settled or attempts > len(RETRY_AFTER_S):
            self._schedule.remove(job_id)
            self._redis.delete(_ATTEMPTS + job_id)
        else:
            self._redis.expire(_ATTEMPTS + job_id, sum(RETRY_AFTER_S))
            self._schedule.put_off(job_id, RETRY_AFTER_S[attempts - 1])


def _post(job: JobRecord, settings: Settings) -> bool:
    """True if there is no point in trying again."""
    shown = view(job, with_result=False).model_dump(mode="json")
    body = json.dumps({"type": f"job.{job.state.status}", "timestamp": shown["finished_at"], "data": shown})
    url = httpx.URL(given(job.state.webhook_url))
    headers = {"Host": url.netloc.decode()} | webhook_headers(f"msg_{job.state.id}", body, settings)
    try:
        status = asyncio.run(_status(url, resolve(url, settings), headers, body))
    except (KeyclipError, OSError, httpx.HTTPError) as error:
        log.info("Webhook not delivered", extra={"job_id": job.state.id, "error": type(error).__name__})
        return False
    log.info("Webhook answered", extra={"job_id": job.state.id, "status": status})
    return is_settled_by(status)


async def _status(url: httpx.URL, addresses: list[str], headers: dict[str, str], body: str) -> int:
    """Follows no redirect, uses no proxy, reads no reply body, and cannot be held past the timeout."""
    transport = httpx.AsyncHTTPTransport()  # Trusts the environment's certificates, which the client would not.
    async with (
        asyncio.timeout(_TIMEOUT_S),
        httpx.AsyncClient(transport=transport, trust_env=False, timeout=None) as client,
    ):
        for address in addresses:
            request = client.build_request(
                "POST",
                url.copy_with(host=address),
                headers=headers,
                content=body,
                extensions={"sni_hostname": url.raw_host.decode()},
            )
            try:
                return (await client.send(request, stream=True)).status_code
            except httpx.ConnectError:
                continue
    raise ConnectionError("No address of the receiver answers.")
