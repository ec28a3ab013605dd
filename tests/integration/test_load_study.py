"""The load study: its draws, its videos, and runs against a real server."""

import hashlib
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import av
import httpx
import psutil
import pytest

from harness.servers import KEYCLIP, free_port, stop, wait_until
from keyclip.client import Client
from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from loadtest.request_plan import Plan
from loadtest.request_results import Row, levels_of, open_plan, read_rows, save_plan, save_rows, unfinished
from loadtest.segment_pool import FPS, Pool
from loadtest.target_server import target_at
from loadtest.video_splicing import write_video
from tests.support import synthetic_videos
from tests.support.compose_as_processes import ROOT


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    synthetic_videos.write_video(folder / "flower.mp4", lambda t: synthetic_videos.drifting("flower", t), 3)
    (folder / "notes.txt").write_text("no video")
    return folder


def row(number, users=1, start_s=0, total_s=1, outcome="succeeded"):
    started_at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=start_s)
    facts = {"video_s": 5, "video_mb": 1, "beam_width": 1}
    return Row(number=number, users=users, started_at=started_at, outcome=outcome, total_s=total_s, **facts)


def test_the_paper_profile_draws_the_papers_lengths_and_widths():
    (draws,) = Plan(profile="paper", requests=1000, longest_s=600).levels()
    lengths_s = [draw.video_s for draw in draws]
    assert 30 <= min(lengths_s) < 35
    assert 595 < max(lengths_s) <= 600
    assert sum(lengths_s) / 1000 == pytest.approx(315, abs=15)
    assert [draw.beam_width for draw in draws[:5]] == [1, 3, 5, 10, 1]
    assert Plan(profile="paper", requests=20, longest_s=600).levels() == [draws[:20]]


def test_users_double_until_two_doublings_gain_nothing():
    plan, rows = Plan(profile="concurrent", requests=420, longest_s=15), []
    assert [(draws[0].users, len(draws)) for draws in plan.levels()] == [(2**level, 70) for level in range(6)]
    while draws := unfinished(plan, rows):
        users = draws[0].users  # The server does two jobs a second, and a job takes a second at the least.
        took_s = max(users / 2, 1)
        rows += [row(draw.number, users, index // users * took_s, took_s) for index, draw in enumerate(draws)]
    assert [(level.users, round(level.jobs_per_s)) for level in levels_of(rows)] == [(1, 1), (2, 2), (4, 2), (8, 2)]


def test_throughput_leaves_out_pauses_and_failures():
    (level,) = levels_of([row(1, 2, 0, 2), row(2, 2, 1, 2), row(3, 2, 500, 1, "timeout")])
    assert level.jobs_per_s == 2 / 4


def test_videos_differ_in_their_pictures_and_decode_cleanly(footage, tmp_path):
    plan = Plan(profile="short", requests=12, longest_s=15, height=144, footage=footage)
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


def test_a_folder_goes_on_only_with_the_same_study(tmp_path):
    plan = Plan(profile="short", requests=2, longest_s=15)
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(KeyclipError, match="holds other files"):
        open_plan(tmp_path, plan)
    save_plan(tmp_path, plan)
    assert open_plan(tmp_path, Plan(profile="short", requests=9, longest_s=15)).id == plan.id
    with pytest.raises(KeyclipError, match="with seed 0"):
        open_plan(tmp_path, Plan(profile="short", requests=2, longest_s=15, seed=1))

    save_rows(tmp_path, [row(1)])
    clean = (table := tmp_path / "requests.csv").read_text()
    table.write_text(clean + "\n", "utf-8-sig")
    assert read_rows(tmp_path) == [row(1)]
    table.write_text(clean.replace(",", ";"))
    with pytest.raises(KeyclipError, match="other columns"):
        read_rows(tmp_path)


def test_only_loopback_is_loaded_unasked():
    """Nothing is sent: the address is only read."""
    for address in ("localhost:8000", "http://127.0.0.1:8000/", "http://[::1]:8000"):
        assert target_at(address, Settings(), allow_remote=False).is_local
    with pytest.raises(KeyclipError, match="--allow-remote"):
        target_at("http://localhost.invalid", Settings(), allow_remote=False)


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
