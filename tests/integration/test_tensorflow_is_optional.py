"""Only the trained captioner needs TensorFlow, and it says so where that is missing."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from PIL import Image

from keyclip.client import Client
from keyclip.options import Options
from tests.support.repository_paths import ROOT, STORED


@pytest.mark.parametrize("command", ["train-captioner", "attention", "summarize"])
def test_without_the_extra_the_message_says_what_to_install(tmp_path, tour, command):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    given = {"train-captioner": ["captions.json"], "attention": ["a.png"], "summarize": [tour]}[command]
    chosen = [] if command == "train-captioner" else ["--captioner", STORED / "captioner-1"]
    without = "import sys; sys.modules['tensorflow'] = None; from keyclip_cli.main import main; main()"
    arguments = [sys.executable, "-c", without, command, *given, *chosen, "-o", "out"]
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=False, timeout=600)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert 'pip install -c constraints.txt ".[tensorflow]"' in result.stderr


def test_only_its_own_extra_and_dev_install_tensorflow():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = project["optional-dependencies"] | {"": project["dependencies"]}
    assert {
        extra for extra, names in needs.items() if {"tensorflow", "keras"} & set(re.findall(r"\w+", str(names)))
    } == {
        "tensorflow",
        "dev",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="reads memory maps")
def test_the_default_pipeline_never_loads_tensorflow(server, tour):
    with Client(server.url) as client:
        assert client.summarize(tour, Options(max_clips=1)).result.text
    libraries = {Path(part.path).name for process in server.processes() for part in process.memory_maps()}
    assert [name for name in libraries if name.startswith("libopenvino")]
    assert not [name for name in libraries if name.startswith("libtensorflow")]
