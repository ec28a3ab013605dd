"""A new export is one file, which is added here to a copy of the renderer."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

import keyclip_renderer
from harness.servers import serving
from tests.support.synthetic_videos import stamped, write_video

CUT_SHEET = '''
"""A sheet of the cuts."""

from keyclip_renderer.export_interface import OutputFile

POSITION = 25
NEEDS_MEDIA_ROOT = True
CONTENT_TYPES = {".cuts": "text/x-cuts; charset=utf-8"}


def files(result):
    yield OutputFile("root.cuts", result.options.media_root.encode())
    yield OutputFile("badge.svg", b"<svg/>")
    rows = [f"{number},{clip.start_s},{clip.end_s}" for number, clip in result.clips_of(0).items()]
    yield OutputFile("cuts.csv", "\\n".join(rows).encode(), video=0)
'''
CLIPS = [{"start_s": 2.5, "end_s": 4, "caption": "Mine"}, {"start_s": 0, "end_s": 1.2}]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("renderer")
    package = shutil.copytree(Path(keyclip_renderer.__file__).parent, folder / "keyclip_renderer")
    (package / "exports/cut_sheet.py").write_text(CUT_SHEET)
    (package / "exports/unasked.py").write_text('"""Breaks whatever imports it."""\n\nraise ImportError\n')
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def test_options_know_it_without_importing_the_renderer(environment):
    program = """
import json, sys
from keyclip.options import Options
needs_root = [Options(export=name).needs_media_root for name in ("cut_sheet", "unasked", "edl", "html")]
imported = [name for name in ("keyclip_renderer", "av", "numpy") if name in sys.modules]
print(json.dumps([Options(export="all").export, needs_root, imported]))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], env=os.environ | environment)
    names, needs_root, imported = json.loads(printed)
    assert names[:4] == ["subtitles", "chapters", "cut_sheet", "storyboard"]
    assert names[-1] == "unasked"
    assert needs_root == [True, False, True, False]
    assert imported == []


def test_the_commands_help_lists_it(keyclip, environment):
    assert "cut_sheet" in keyclip("summarize", "--help", **environment).stdout


def test_a_server_documents_makes_and_serves_it(tmp_path, environment):
    video = write_video(tmp_path / "ride.mp4", stamped, 5)
    fields = {"export": "cut_sheet,chapters", "media_root": "/card", "captions": "false", "reel": "false"}
    with serving(tmp_path / "data", environment) as server, httpx.Client(base_url=server.url, timeout=310) as http:
        documented = http.get("/openapi.json").json()["components"]["schemas"]["Options"]
        assert "cut_sheet" in documented["properties"]["export"]["items"]["enum"]

        sent = http.post("/v1/jobs", data=fields | {"clips": json.dumps(CLIPS)}, files={"file": video.read_bytes()})
        job = http.get(sent.headers["Location"], params={"wait": 300}).json()
        assert job["error"] is None
        assert job["result"]["files"][2:] == [
            *("summary.vtt", "summary.srt", "chapters.txt", "cuts.csv"),
            *("reel-chapters.txt", "root.cuts", "badge.svg", "summary.json"),
        ]
        table, root, badge = (
            http.get(f"/v1/jobs/{job['id']}/files/{path}") for path in ("cuts.csv", "root.cuts", "badge.svg")
        )
    assert (table.text, table.headers["Content-Type"]) == ("1,2.5,4.0\n2,0.0,1.2", "text/csv; charset=utf-8")
    assert (root.text, root.headers["Content-Type"]) == ("/card", "text/x-cuts; charset=utf-8")
    # An SVG can hold scripts, so it stays in the sandbox that other pictures are spared.
    assert badge.headers["Content-Type"] == "image/svg+xml"
    assert badge.headers["Content-Security-Policy"].startswith("sandbox")
