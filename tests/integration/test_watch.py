"""`keyclip watch`: each file once, whatever happens to the command, the files or the webhook's receiver."""

import json
import queue
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from harness.servers import KEYCLIP, Cluster, stop, wait_until
from keyclip.client import Client
from tests.support.camera_recordings import event_rows, record
from tests.support.timestamped_videos import frames_of

ARGUMENTS = ("--no-captions", "--duration=4", "--time-zone=Europe/Berlin")
CLOCKS = ["2026-03-14T23:59:35+01:00", "2026-03-14T23:59:57+01:00", "2026-03-15T00:00:11+01:00"]


def rows_in(folder):
    return [row for table in sorted(folder.glob("*/events.csv")) for row in event_rows(table)]


@pytest.fixture
def receiver():
    """Fails the first call, and takes the rest."""
    calls, statuses = queue.Queue(), iter([500])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.put((self.headers["webhook-id"], json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(next(statuses, 204))
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook", calls
        server.shutdown()


def test_a_folder_is_followed_through_a_kill_a_slow_file_and_a_bad_one(tmp_path, receiver, keyclip):
    (hook, calls), recorder, log = receiver, tmp_path / "recorder", tmp_path / "log"
    camera, days = recorder / "<b>gate #1", recorder / "days/<b>gate #1"
    command = [*KEYCLIP, "watch", recorder, "-o", recorder / "days", f"--webhook={hook}", *ARGUMENTS]
    first, last = record(camera, 0), record(tmp_path, 2)
    (camera / "bad.mp4").write_text("No video")
    with log.open("w") as lines:
        watch = psutil.Popen(command, stdout=lines, stderr=subprocess.STDOUT)
        try:
            wait_until(lambda: rows_in(days), 300)
            assert "Another `keyclip watch`" in keyclip(*command[1:]).stderr
            watch.kill()
            watch.wait()
            first.unlink()
            (camera / last.name).write_bytes(last.read_bytes()[:20_000])
            watch = psutil.Popen(command, stdout=lines, stderr=subprocess.STDOUT)
            second = record(camera, 1)
            wait_until(lambda: second.name in log.read_text(), 300)
            (camera / last.name).write_bytes(last.read_bytes())
            wait_until(lambda: len(rows_in(days)) == calls.qsize() - 1 == 3 and "bad.mp4" in log.read_text(), 300)
        finally:
            stop(watch)
    again = keyclip(*command[1:], "--once")
    assert (again.returncode, again.stderr) == (0, "")
    assert [log.read_text().count(name) for name in (first.name, second.name, "bad.mp4")] == [1, 1, 1]

    rows = rows_in(days)
    assert [(row["clock"], row["length_s"]) for row in rows] == list(zip(CLOCKS, ["9.0", "7.0", "4.0"], strict=True))
    assert [len(frames_of(days / row["clock"][:10] / row["clip"])) / 10 for row in rows] == [13, 11, 8]
    assert [len(frames_of(recap)) for recap in days.glob("*/recap.mp4")] == [100, 100]
    page = (days / "2026-03-14/index.html").read_text()
    assert ("23:59:35" in page, "recap.mp4" in page, "<b>gate" in page) == (True, True, False)
    delivered = dict(calls.queue)
    assert sorted(body["data"]["clock"] for body in delivered.values()) == CLOCKS
    assert all((recorder / "days" / body["data"]["clip"]).is_file() for body in delivered.values())


def test_a_server_does_the_work_with_each_cameras_own_zone_and_keeps_nothing(tmp_path, keyclip):
    for camera in ("gate", "yard"):
        record(tmp_path / "recorder" / camera, 0)
    with Cluster(tmp_path / "data", {"KEYCLIP_FEATURE_PROCESSES": "1"}) as cluster:
        for service in ("features", "classifier", "renderer"):
            cluster.worker(service)
        url, _ = cluster.gateway()
        zones = "--zone=0.5,0,1,1", "--zone=gate=0,0 0.5,0 0.5,1 0,1"
        result = keyclip(
            "watch", "recorder", "-o", "days", "--once", f"--server={url}", *zones, *ARGUMENTS, cwd=tmp_path
        )
        with Client(url) as client:
            assert (result.returncode, list(client.jobs())) == (0, []), result.stderr
    assert [row["clock"] for row in rows_in(tmp_path / "days/gate")] == CLOCKS[:1]
    assert "No events" in (tmp_path / "days/yard/2026-03-14/index.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing", "-o", "days"], "is no folder"),
        ([".", "-o", "."], "would mix"),
        ([".", "-o", "days", "--zone=gate=1,2,3,4"], "not pixels"),
        ([".", "-o", "days", "--webhook=gate"], "http://"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(tmp_path, keyclip, arguments, cause):
    result = keyclip("watch", *arguments, cwd=tmp_path)
    assert (result.returncode, cause in result.stderr, list(tmp_path.iterdir())) == (1, True, [])
