"""The load study: its draws, its videos, and runs against a real server."""

import hashlib
import os
import subprocess
import sys

import av
import httpx
import psutil
import pytest

from harness.servers import KEYCLIP, free_port, stop, wait_until
from keyclip.client import Client
from loadtest.request_plan import RequestPlan
from loadtest.request_results import read_rows
from loadtest.segment_pool import FPS, Pool
from loadtest.video_splicing import write_video
from tests.support import synthetic_videos
from tests.support.repository_paths import ROOT


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    synthetic_videos.write_video(folder / "flower.mp4", lambda t: synthetic_videos.drifting("flower", t), 3)
    (folder / "notes.txt").write_text("no video")
    return folder


def test_videos_differ_in_their_pictures_and_decode_cleanly(footage, tmp_path):
    plan = RequestPlan(profile="short", requests=12, longest_s=15, height=144, footage=footage)
    pool, seen, video = Pool(plan, tmp_path), set(), tmp_path / "video.mp4"
    for draw in plan.levels()[0]:
        write_video(video, draw, plan.seed, pool)
        with av.open(video) as container:
            container.streams.video[0].codec_context.options = {"err_detect": "explode"}
            frames = list(container.decode(video=0))
            assert container.streams.audio[0].duration / 48_000 == pytest.approx(draw.video_s, abs=0.1)
        assert [round(frame.time * FPS) for frame in frames] == list(range(len(frames)))
        assert len(frames) / FPS == pytest.approx(draw.video_s, abs=0.15)
        seen.add(hashlib.sha256(b"".join(frame.to_ndarray().tobytes() for frame in frames[:150])).digest())
    assert len(seen) == 12
    earlier = video.read_bytes()
    write_video(video, draw, plan.seed, pool)
    assert video.read_bytes() != earlier


def study(profile, folder, footage, url, *options):
    options = [f"-o{folder}", f"--footage={footage}", f"--server={url}", "--height=144", "--longest-s=5", *options]
    return subprocess.Popen([sys.executable, "-m", "loadtest", profile, *options], cwd=ROOT)


def test_a_killed_study_goes_on_counts_failures_and_leaves_nothing(server, footage, tmp_path):
    with Client(server.url) as client:

        def its_jobs():
            return [job.name for job in client.jobs() if job.name.startswith("study-")]

        first = study("short", tmp_path, footage, server.url, "--requests=2")
        try:
            wait_until(lambda: any(name.endswith("-2.mp4") for name in its_jobs()), 300)
        finally:
            first.kill()
            first.wait()
        earlier = read_rows(tmp_path)
        assert study("short", tmp_path, footage, server.url, "--requests=3", "--timeout-s=0.001").wait(300) == 0
        assert its_jobs() == []
    good, *_, last = rows = read_rows(tmp_path)
    assert ([row.number for row in rows], rows[0], last.outcome) == ([1, 2, 3], earlier[0], "timeout")
    assert (good.outcome, good.rps) == ("succeeded", pytest.approx(1 / good.total_s, abs=1e-4))
    assert 0 < good.save_s + good.extract_features_s + good.drop_s + good.caption_s + good.render_s < good.total_s
    assert min(good.cpu_percent, good.memory_percent, good.caption_words) > 0
    assert "timeout)" in (tmp_path / "report.html").read_text()
    assert {path.name for path in tmp_path.glob("[!.]*")} == {
        *("study.json", "requests.csv", "report.html", "requests.png", "stages.png", "captions.png")
    }


@pytest.mark.slow
def test_concurrent_users_outlast_a_full_queue(server, footage, tmp_path):
    port = free_port()
    settings = {"KEYCLIP_REDIS_URL": server.redis_url, "KEYCLIP_MAX_QUEUED_JOBS": "1"}
    command = [*KEYCLIP, "gateway", f"--port={port}", f"--data-dir={server.data_dir}"]
    gateway = psutil.Popen(command, env=os.environ | settings)
    try:
        wait_until(lambda: httpx.get(f"http://127.0.0.1:{port}/readyz").is_success)
        assert study("concurrent", tmp_path, footage, f"127.0.0.1:{port}", "--requests=4").wait(600) == 0
    finally:
        stop(gateway)
    rows = read_rows(tmp_path)
    assert [(row.users, row.outcome) for row in rows] == [(users, "succeeded") for users in (1, 1, 2, 2)]
    assert sum(row.refusals for row in rows) > 0
    assert (tmp_path / "users.png").exists()
