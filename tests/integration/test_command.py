"""The command line, as users meet it."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from keyclip.engines.local.engine import local_engine
from keyclip.schemas import feature_columns
from keyclip.settings import Settings
from tests.support.reader_shortcuts import Reading
from tests.support.synthetic_videos import stamped, write_video


def test_help_imports_nothing_heavy():
    check = "import sys, keyclip_cli.main; print({'numpy', 'pydantic', 'torch', 'av', 'httpx'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True).stdout == "set()\n"


def test_awkward_names_work_and_a_bad_video_stops_no_other(tmp_path, keyclip):
    names = ["-dash.mp4", "my 'café' \"trip\" [red].mp4", "é" * 125 + "x.mp4", "same.mp4", "same.mov", "line\nbreak"]
    if sys.platform == "linux":
        names.append(os.fsdecode(b"caf\xe9.mp4"))
    data = write_video(tmp_path / "source.mp4", stamped, 2).read_bytes()
    for name in names:
        (tmp_path / name).write_bytes(data)
    result = keyclip("summarize", "--no-captions", "-o", "out", "--", "missing.mp4", *names, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (1, "Error: missing.mp4: No such file or directory.\n")
    shown = [json.loads(path.read_text())["videos"][0]["name"] for path in tmp_path.glob("out/*/summary.json")]
    assert len(shown) == len(names)
    assert set(names[:5]) <= set(shown)


def test_someone_elses_file_is_refused_before_any_work(tmp_path, tour, keyclip):
    (tmp_path / "summary.json").write_text("mine")
    for arguments in ("summarize", tour, "-o", tmp_path), ("features", tour, "-o", tmp_path / "summary.json"):
        result = keyclip(*arguments)
        assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert (tmp_path / "summary.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        (["--duration", "soon"], {}, "duration: give seconds"),
        (["--beam-width", "11"], {}, "beam_width: give 10 or less"),
        (["--model", "absent.npz"], {}, "The model absent.npz cannot be used"),
        ([], {"KEYCLIP_MAX_PIXELS": "many"}, "KEYCLIP_MAX_PIXELS: give a whole number"),
    ],
)
def test_bad_input_gets_one_clear_line(tmp_path, tour, keyclip, arguments, environment, message):
    result = keyclip("summarize", tour, *arguments, cwd=tmp_path, **environment)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr


def test_features_writes_the_matrix_and_its_names(tmp_path, tour, keyclip, extract):
    assert keyclip("features", tour, "-o", tmp_path / "tour.npz").returncode == 0
    with np.load(tmp_path / "tour.npz") as stored:
        assert stored["names"].tolist() == feature_columns.ALL
        assert np.array_equal(stored["features"], extract(tour).matrix)
        assert stored["features"].shape == (36, 224)


def test_scratch_files_of_a_killed_run_are_removed_by_the_next(tmp_path):
    settings = Settings(cache_dir=tmp_path)
    (dead := tmp_path / "runs/dead").mkdir(parents=True)
    (dead / "lock").touch()
    with local_engine(settings) as live, local_engine(settings):
        assert (dead.exists(), live.storage.blobs.root.exists()) == (False, True)
    assert not live.storage.blobs.root.exists()


def test_letters_that_the_terminal_lacks_stop_nothing(tmp_path, keyclip):
    result = keyclip("sample", "café.mp4", cwd=tmp_path, PYTHONIOENCODING="ascii")
    assert (result.returncode, result.stdout) == (0, "Wrote caf\\xe9.mp4\n")


def test_sample_makes_a_video(tmp_path, keyclip):
    assert keyclip("sample", cwd=tmp_path).returncode == 0
    assert Reading(tmp_path / "sample.mp4").video.duration_s == 90
