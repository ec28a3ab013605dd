"""`keyclip.summarize` and `Engine`, from scripts, notebooks and threads."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
from jupyter_client.manager import run_kernel

from keyclip import Engine, KeyclipError
from keyclip.engines.local.engine import local_engine
from keyclip.options import Options
from keyclip.settings import Settings
from tests.support.synthetic_videos import drifting, stamped, write_video

MANUAL = Path(__file__).parents[2] / "docs/python.md"


def private_cache(folder):
    folder.mkdir(exist_ok=True)
    (folder / "models").symlink_to((Settings().cache_dir / "models").resolve())
    return folder


def workers_of(cache):
    commands = ((process, " ".join(process.info["cmdline"] or ())) for process in psutil.process_iter(["cmdline"]))
    return {process.pid for process, command in commands if f"{cache}/runs/" in command}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return private_cache(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def warm(cache):
    with Engine(cache_dir=cache, feature_processes=1) as engine:
        yield engine


@pytest.fixture(scope="module")
def ride(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("ride") / "ride.mp4", lambda t: drifting("china", t), 8)


def test_without_a_folder_nothing_is_written_or_rendered(warm, ride, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reports = []
    summary = warm.summarize(str(ride), captions=False, duration=np.int64(5), on_progress=reports.append)
    assert [clip.end_s - clip.start_s for clip in summary.clips] == [5]
    assert (summary.files, list(tmp_path.iterdir()), "render" in summary.timings_s) == ([], [], False)
    assert (reports[-1].stage, reports[-1].fraction) == ("done", 1)
    assert [report.fraction for report in reports] == sorted(report.fraction for report in reports)
    again = warm.summarize(ride, captions=False, clips=summary.clips)
    assert again.clips[0].start_s == summary.clips[0].start_s


def test_a_query_that_finds_nothing_leaves_the_result_that_is_there(warm, ride, tmp_path):
    summary = warm.summarize(ride, tmp_path, captions=False, reel=False)
    with pytest.raises(KeyclipError, match="found no clips"):
        warm.summarize(ride, tmp_path, query="an elephant", captions=False)
    assert json.loads((tmp_path / "summary.json").read_text()) == summary.model_dump(mode="json")


def test_clips_can_be_a_csv_file(warm, ride, tmp_path):
    (path := tmp_path / "clips.csv").write_text("video,start,end,caption\nride.mp4,1,4,Mine\n")
    for given in path, str(path):
        summary = warm.summarize(ride, captions=False, clips=given)
        assert [(clip.start_s, clip.end_s, clip.caption) for clip in summary.clips] == [(1, 4, "Mine")]


def test_a_folder_gets_the_commands_files_and_its_protection(warm, cache, ride, keyclip, tmp_path):
    summary = warm.summarize(ride, ours := tmp_path / "ours", captions=False, export=["otio"])
    arguments = "--no-captions", "--export=otio", "-o", (theirs := tmp_path / "theirs")
    assert keyclip("summarize", ride, *arguments, KEYCLIP_CACHE_DIR=str(cache)).returncode == 0
    assert json.loads((ours / "summary.json").read_text()) == summary.model_dump(mode="json")
    assert json.loads((theirs / "summary.json").read_text())["files"] == summary.files
    (timeline,) = (name for name in summary.files if name.endswith(".otio"))
    assert (ours / timeline).read_text() == (theirs / timeline).read_text()
    assert str(ride) in (ours / timeline).read_text()

    reel = (theirs / "reel.mp4").read_bytes()
    warm.summarize(write_video(tmp_path / "other.mp4", stamped, 2), theirs, captions=False)
    assert (theirs / "earlier-1/reel.mp4").read_bytes() == reel
    (ours / "summary.srt").write_text("corrected")
    with pytest.raises(KeyclipError, match="has been edited"):
        warm.summarize(ride, ours, captions=False)


def test_a_list_is_one_result_and_a_bad_video_in_it_is_named(warm, ride, tmp_path):
    (text := tmp_path / "text.mp4").write_text("words")
    with pytest.raises(KeyclipError) as refusal:
        warm.summarize([ride, text], captions=False)
    assert (refusal.value.code, refusal.value.video) == ("not_a_video", 1)
    summary = warm.summarize([ride, write_video(tmp_path / "walk.mp4", stamped, 2)], captions=False, order="given")
    assert [video.name for video in summary.videos] == ["ride.mp4", "walk.mp4"]


def test_threads_share_warm_processes_and_leave_no_scratch(warm, cache, ride):
    warm.summarize(ride, captions=False)
    before = workers_of(cache)
    with ThreadPoolExecutor(3) as threads:
        summaries = list(threads.map(lambda length: warm.summarize(ride, captions=False, duration=length), (5, 6, 7)))
    assert [sum(clip.end_s - clip.start_s for clip in summary.clips) for summary in summaries] == [5, 6, 7]
    assert warm.extract_features(ride).matrix.shape == (8, 224)
    assert workers_of(cache) == before != set()
    assert [path.name for path in cache.glob("runs/*/*")] == ["lock"]


@pytest.mark.parametrize("error", [OSError("mine"), KeyboardInterrupt()])
def test_what_a_callback_raises_reaches_the_caller_and_the_engine_goes_on(warm, cache, ride, error):
    def fail(progress):
        if progress.stage == "classify":
            raise error

    with pytest.raises(type(error)) as raised:
        warm.summarize(ride, captions=False, on_progress=fail)
    assert raised.value is error
    assert [path.name for path in cache.glob("runs/*/*")] == ["lock"]
    assert len(warm.summarize(ride, captions=False).clips) == 1


def test_a_callback_cannot_start_a_job_on_its_own_engine(warm, ride):
    with pytest.raises(KeyclipError, match="own engine"):
        warm.extract_features(ride, on_progress=lambda _: warm.extract_features(ride))


def test_deleting_the_cache_between_or_during_jobs_fails_none(warm, cache, ride, tmp_path):
    def delete():
        for folder in "runs", "videos":
            shutil.rmtree(cache / folder)

    def delete_once(progress):
        if progress.stage == "render" and not deleted.is_set():
            deleted.set()
            delete()

    clips, deleted = warm.summarize(ride, tmp_path / "first", captions=False).clips, threading.Event()
    delete()
    assert warm.summarize(ride, tmp_path / "out", captions=False, on_progress=delete_once).clips == clips
    assert deleted.is_set()
    assert (tmp_path / "out/keyframes/0001.jpg").read_bytes() == (tmp_path / "first/keyframes/0001.jpg").read_bytes()
    assert [path.name for path in cache.glob("runs/*/*")] == ["lock"]


def test_deleting_the_cache_during_a_batch_fails_no_video(tmp_path):
    videos = [write_video(tmp_path / f"{length_s}.mp4", stamped, length_s) for length_s in (1, 2, 3)]
    cache, statuses = private_cache(tmp_path / "cache"), []
    with local_engine(Settings(cache_dir=cache, feature_processes=1)) as engine:
        for job in engine.run((engine.job(video, Options(), "join") for video in videos), lambda job: None):
            statuses.append(job.state.status)
            shutil.rmtree(cache, ignore_errors=True)
            private_cache(cache)
    assert statuses == ["succeeded"] * 3


def test_closing_stops_another_threads_job(ride, tmp_path):
    engine, started = Engine(cache_dir=private_cache(tmp_path)), threading.Event()
    with ThreadPoolExecutor(1) as thread:
        call = thread.submit(engine.summarize, ride, captions=False, on_progress=lambda _: started.set())
        assert started.wait(300)
        engine.close()
    assert (call.exception().code, workers_of(tmp_path)) == ("engine_closed", set())
    assert list(tmp_path.glob("runs/*/")) == []


def test_a_script_without_a_guard_runs_once_and_cleans_up_at_exit(warm, cache, ride, tmp_path):
    warm.extract_features(ride)
    before = workers_of(cache), list(cache.glob("runs/*/"))
    (script := tmp_path / "script.py").write_text(f"""import keyclip
print("started")
engine = keyclip.Engine(cache_dir={str(cache)!r}, model="label-free")
print(len(engine.summarize({str(ride)!r}, captions=False).clips))""")
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("started\n1\n", "")
    assert (workers_of(cache), list(cache.glob("runs/*/"))) == before


def test_ctrl_c_leaves_no_process(ride, tmp_path):
    script = """import keyclip, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # Tests that run in the background inherit it as ignored.
keyclip.summarize(sys.argv[1], captions=False, on_progress=print)"""
    environment = os.environ | {"KEYCLIP_CACHE_DIR": str(private_cache(tmp_path))}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-uc", script, ride], env=environment, process_group=0, **pipes) as caller:
        caller.stdout.readline()
        assert workers_of(tmp_path)
        os.killpg(caller.pid, signal.SIGINT)
        caller.wait()
        assert (workers_of(tmp_path), list(tmp_path.glob("runs/*/"))) == (set(), [])
        assert caller.stderr.read().count("KeyboardInterrupt") == 1


def test_a_notebook_can_interrupt_a_job_and_go_on(warm, cache, ride, tmp_path):
    warm.extract_features(ride)
    before, printed = workers_of(cache), []
    environment = os.environ | {"KEYCLIP_CACHE_DIR": str(cache), "IPYTHONDIR": str(tmp_path)}
    call = f"engine.summarize({str(ride)!r}, captions=False, on_progress=report)"
    interrupt = "report = lambda _: (os.killpg(os.getpid(), signal.SIGINT), time.sleep(60))"  # As the stop button does.
    with run_kernel(env=environment, startup_timeout=300) as kernel:

        def cell(code):
            return kernel.execute_interactive(code, timeout=300, output_hook=printed.append, stop_on_error=False)

        cell("import keyclip, os, signal, time; engine = keyclip.Engine()")
        assert cell(f"{interrupt}; {call}")["content"]["ename"] == "KeyboardInterrupt"
        assert cell(f"report = None; print(len({call}.clips)); engine.close()")["content"]["status"] == "ok"
    assert "".join(message["content"].get("text", "") for message in printed) == "1\n"
    assert workers_of(cache) == before


def test_a_workers_missing_package_names_its_extra(warm, ride, tmp_path, monkeypatch):
    cache = private_cache(tmp_path / "cache")  # With the video's features cached, no worker would need the package.
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['scipy'] = None")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with Engine(cache_dir=cache) as engine, pytest.raises(KeyclipError, match=r"`scipy.*keyclip\[features\]"):
        engine.summarize(ride, captions=False)


@pytest.mark.slow
def test_the_manuals_examples_print_what_it_shows(keyclip, tmp_path):
    assert keyclip("sample", cwd=tmp_path).returncode == 0
    code, shown = (re.findall(rf"```{kind}\n(.*?)```", MANUAL.read_text(), re.DOTALL) for kind in ("python", "text"))
    script = "print('---')\n".join(code)
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split("---\n")
    assert printed[1:] == shown[1:]
    # A caption's words depend on the processor.
    assert re.fullmatch(r"(\d+ to \d+ s: \w.+\n)+", printed[0])
    assert printed[0].count("\n") == shown[0].count("\n")
