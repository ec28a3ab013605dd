"""Webhooks are signed, retried, and kept from private addresses. The only receiver is the test's own."""

import base64
import math
import queue
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from standardwebhooks import Webhook

from harness.servers import Cluster, wait_until
from keyclip.client import Client
from keyclip.engines.celery.job_store import JobStore
from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from keyclip_gateway.webhook_addresses import check_webhook_url

SECRET = "whsec_" + base64.b64encode(b"a secret only for this test").decode()


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("http://localhost/", "private"),
        ("http://2130706433/", "private"),
        ("http://[::1]/", "private"),
        ("file:///x", "http or"),
        ("http://", "http or"),
    ],
)
def test_a_url_is_judged_by_its_resolved_address(url, message):
    with pytest.raises(KeyclipError, match=message):
        check_webhook_url(url, Settings(webhook_secret=SECRET))


def test_a_server_that_cannot_sign_takes_no_webhook():
    with pytest.raises(KeyclipError, match="KEYCLIP_WEBHOOK_SECRET"):
        check_webhook_url("http://localhost/", Settings())


@pytest.fixture
def receiver():
    """Redirects the first call, and accepts the rest."""
    calls, statuses = queue.Queue(), iter([307])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.put((self.path, dict(self.headers), self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(next(statuses, 204))
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://localhost:{server.server_port}/hook", calls
        server.shutdown()


def test_delivery_is_signed_follows_no_redirect_and_outlives_its_gateway(tmp_path, receiver):
    (hook, calls), video = receiver, tmp_path / "video"
    video.write_bytes(b"video")
    with Cluster(tmp_path, {"KEYCLIP_WEBHOOK_SECRET": SECRET, "KEYCLIP_WEBHOOK_ALLOW": "127.0.0.0/8,::1"}) as cluster:
        url, gateway = cluster.gateway()
        with Client(url) as client:
            job = client.cancel(client.submit(video, webhook_url=hook).id)
        deliveries = [calls.get(timeout=30)]
        gateway.terminate()
        cluster.gateway()
        deliveries.append(calls.get(timeout=60))
        wait_until(lambda: not JobStore(cluster.redis).webhooks.due(since_s=-math.inf), 20)
    for path, headers, body in deliveries:
        event = Webhook(SECRET).verify(body, headers)
        assert (path, headers["webhook-id"], event["type"], event["data"]["id"]) == (
            "/hook",
            f"msg_{job.id}",
            "job.canceled",
            job.id,
        )
    assert calls.empty()
