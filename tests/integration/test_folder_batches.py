"""The command on folders, and on several videos at once."""

import json
import re

import pytest

from harness.servers import Cluster
from keyclip.engines.local.engine import local_engine
from keyclip.options import Options
from keyclip.settings import Settings
from tests.support.output_folder_contents import index_of
from tests.support.synthetic_videos import drifting, stamped, write_video


@pytest.fixture
def card(tmp_path):
    (day := tmp_path / "card/day 1").mkdir(parents=True)
    video = write_video(day / "clip10.MP4", lambda t: drifting("china", t), 3)
    write_video(day / "clip2.mp4", lambda t: drifting("flower", t), 3)
    for name in ("clip10.LRV", "clip10.THM", "._clip10.MP4"):
        (day / name).write_bytes(video.read_bytes())
    (day / "notes.txt").write_text("Mine")
    (day / "loop").symlink_to(day.parent)
    (day.parent / "=broken.mov").write_bytes(video.read_bytes()[:900])
    return day.parent


def test_a_folder_gets_a_result_per_video_and_a_second_run_skips_them(card, keyclip):
    def run(*more):
        return keyclip("summarize", card, "-o", card / "out", "--no-captions", "--export=edl", *more)

    first, day = run(), card / "out/day 1"
    assert (first.returncode, first.stderr.count("\n")) == (1, 1)
    assert "Passed over: 1 hidden, 1 not videos, 2 sidecars." in first.stdout
    rows = index_of(card / "out")
    assert {name: row["status"] for name, row in rows.items()} == {
        "'=broken.mov": "failed",
        "day 1/clip2.mp4": "succeeded",
        "day 1/clip10.MP4": "succeeded",
    }
    assert "no index" in rows["'=broken.mov"]["error"]
    assert rows["day 1/clip2.mp4"]["result"] == "day 1/clip2.keyclip"
    assert (card / "day 1/clip2.mp4").as_uri() in (day / "clip2.keyclip/timeline.edl").read_text()

    (card / "=broken.mov").unlink()
    write_video(card / "day 1/clip2.mp4", lambda t: drifting("portrait", t), 2)
    second = run()
    assert second.returncode == 0
    assert "1 summarised, 1 done before, 0 failed." in second.stdout
    assert json.loads((day / "clip2.keyclip/summary.json").read_text())["videos"][0]["duration_s"] == 2
    assert len(index_of(card / "out")) == 2
    assert "2 summarised, 0 done before" in run("--no-reel").stdout
    assert not (day / "clip2.keyclip/reel.mp4").exists()


def test_combine_reports_a_bad_video_and_uses_the_rest_here_and_on_a_server(card, keyclip, server, tmp_path):
    for where in [], ["--server", server.url]:
        arguments = "--combine", "--no-captions", "--duration=100%", "--export=otio", "--media-root=/Volumes/A"
        result = keyclip("summarize", card, *arguments, *where, cwd=tmp_path)
        assert (result.returncode, result.stderr.count("broken.mov")) == (1, 1)
        summary = json.loads((tmp_path / "card.keyclip/summary.json").read_text())
        assert [summary["videos"][clip["video"]]["name"] for clip in summary["clips"]] == ["clip2.mp4", "clip10.MP4"]
        assert '"/Volumes/A/day 1/clip10.MP4"' in (tmp_path / "card.keyclip/timeline.otio").read_text()


def test_a_folder_waits_for_room_on_a_full_server(card, keyclip, server, tmp_path):
    (card / "=broken.mov").unlink()
    settings = {"KEYCLIP_REDIS_URL": server.redis_url, "KEYCLIP_DATA_DIR": str(server.data_dir)}
    with Cluster(tmp_path / "unused") as cluster:
        url, _ = cluster.gateway(**settings, KEYCLIP_MAX_QUEUED_JOBS="1")
        result = keyclip("summarize", card, "--server", url, "--no-captions", "-o", tmp_path / "out")
    assert (result.returncode, result.stderr) == (0, "")
    assert "queue is full" in result.stdout
    assert [row["status"] for row in index_of(tmp_path / "out").values()] == ["succeeded"] * 2


def test_a_long_run_keeps_its_cache_small_but_not_at_a_running_jobs_cost(tmp_path, monkeypatch):
    monkeypatch.setattr("keyclip.engines.local.engine._EVICT_EVERY_S", 0)
    (tmp_path / "models").symlink_to(Settings().cache_dir / "models")
    videos = [write_video(tmp_path / f"{length_s}.mp4", stamped, length_s) for length_s in (1, 9, 2, 8, 3, 7)]
    with local_engine(Settings(cache_dir=tmp_path, feature_cache_gb=1e-9, feature_processes=2)) as engine:
        jobs = (engine.job(video, Options(captions=False, reel=False)) for video in videos)
        for job in engine.run(jobs, lambda job: None):
            assert job.state.status == "succeeded"
            assert 1 <= len(list(tmp_path.glob("videos/features/*/features-*"))) <= 2


def test_the_command_recuts_from_its_cache_without_any_model(tour, summarize, keyclip, tmp_path):
    (first, *_) = summarize(tour, captions=True, duration="18").clips
    table = f"Start;End;Caption\n0:30;0:33,5;'=Mine\n{first.start_s:.2f};{first.end_s:.2f};\n".replace(".", ",")
    (tmp_path / "clips.csv").write_text(table, "utf-8-sig")
    result = keyclip("summarize", tour, "--clips=clips.csv", cwd=tmp_path, PYTHONPROFILEIMPORTTIME="1")
    summary = json.loads((tmp_path / "tour.keyclip/summary.json").read_text())
    assert [(clip["end_s"], clip["caption"]) for clip in summary["clips"]] == [
        (33.5, "=Mine"),
        (first.end_s, first.caption),
    ]
    assert "keyclip_renderer" in result.stderr
    assert not re.search(r"\btorch|openvino", result.stderr)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,2,\n" * 5001, "it lists 5,001 clips, and the limit is 5,000."),
        (f"1,2,\n3,4,{'a' * 1001}", "row 3: caption: it has 1,001 characters, and the limit is 1,000."),
        (f"1,{'x' * 9000},", f"row 2: end is `{'x' * 40}…`, which is no plain number."),
    ],
    ids=["clips", "caption", "time"],
)
def test_a_list_of_clips_over_a_limit_gets_one_short_line(tmp_path, keyclip, rows, message):
    (tmp_path / "clips.csv").write_text(f"start,end,caption\n{rows}")
    result = keyclip("summarize", "a.mp4", "--clips=clips.csv", cwd=tmp_path)
    assert (result.returncode, result.stderr[16:].lstrip(",: ")) == (1, f"{message}\n")
