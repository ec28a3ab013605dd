"""Calls the user's webhook once for each event, and again until it is taken."""

import hashlib
import json
import posixpath
import time
from contextlib import suppress
from datetime import UTC, datetime

import httpx

from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from keyclip.webhook_messages import RETRY_AFTER_S, is_settled_by, webhook_headers
from keyclip_cli.batch.reporter import Reporter
from keyclip_cli.watch.day_events import DayEvents
from keyclip_cli.watch.ledger import Ledger

_TIMEOUT_S = 5


def webhook_url(typed: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (url := httpx.URL(typed)).scheme in ("http", "https") and url.host:
            return url
    raise KeyclipError("invalid_option", "webhook: give an http:// or https:// address.")


class EventWebhooks:
    def __init__(self, url: httpx.URL, ledger: Ledger, settings: Settings, reporter: Reporter) -> None:
        self._url, self._ledger, self._settings, self._reporter = url, ledger, settings, reporter
        self._paused_until_s, self._is_failing = 0.0, False

    def add(self, day: DayEvents) -> None:
        bodies = []
        for event in day.events:
            row = day.row(event)
            paths = {
                name: posixpath.normpath(posixpath.join(*day.day, getattr(row, name))) for name in ("keyframe", "clip")
            }
            data = row._asdict() | paths | {"clock": row.clock or None, "objects": event.objects}
            body = {"type": "event.found", "timestamp": datetime.now(UTC).isoformat(), "data": data}
            digest = hashlib.sha256(ascii([day.day.camera, day.first_clip(event)]).encode()).hexdigest()
            bodies.append((f"msg_{digest[:32]}", json.dumps(body)))
        self._ledger.add_webhooks(bodies)

    def deliver_due(self) -> None:
        """After a failure the rest wait a little, so that a receiver which hangs cannot hold up the videos."""
        if time.time() < self._paused_until_s:
            return
        for message_id, body, tries in self._ledger.due_webhooks(time.time()):
            trouble = self._post(message_id, body)
            is_over = trouble is None or tries == len(RETRY_AFTER_S)
            self._ledger.note_webhook_try(message_id, None if is_over else time.time() + RETRY_AFTER_S[tries])
            if trouble and not self._is_failing:
                self._reporter.warning(f"The webhook {trouble}. Its calls will be tried again.", None)
            self._is_failing = trouble is not None
            if trouble:
                self._paused_until_s = time.time() + RETRY_AFTER_S[0]
                return

    def _post(self, message_id: str, body: str) -> str | None:
        """What went wrong, without the address, which may hold a token."""
        headers = webhook_headers(message_id, body, self._settings)
        try:
            with httpx.stream("POST", self._url, content=body, headers=headers, timeout=_TIMEOUT_S) as response:
                return None if is_settled_by(response.status_code) else f"answered {response.status_code}"
        except httpx.HTTPError as error:
            return f"cannot be reached ({type(error).__name__})"
