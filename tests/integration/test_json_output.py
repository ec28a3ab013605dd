"""`summarize --json`."""

import json
import os

import pytest

from tests.support.synthetic_videos import stamped, write_video


@pytest.fixture
def run(keyclip, tmp_path):
    def summarize(*arguments, **environment):
        result = keyclip("summarize", "--json", "--no-captions", "--no-reel", *arguments, cwd=tmp_path, **environment)
        summaries, events = ([*map(json.loads, text.splitlines())] for text in (result.stdout, result.stderr))
        folders = [tmp_path / event["folder"] for event in events if event["event"] == "result"]
        assert summaries == [json.loads((folder / "summary.json").read_text()) for folder in folders]
        return result.returncode, [[video["name"] for video in summary["videos"]] for summary in summaries], events

    return summarize


@pytest.fixture
def card(tmp_path):
    (tmp_path / "card").mkdir()
    (tmp_path / "card/empty.mp4").touch()
    for name, length_s in ("a.mp4", 2), ("b.mp4", 3):
        write_video(tmp_path / "card" / name, stamped, length_s)
    return "card"


def values(events, kind, field):
    return [event[field] for event in events if event["event"] == kind]


@pytest.mark.parametrize("where", ["here", "server"])
def test_each_result_is_a_line_whether_new_done_before_or_combined(run, card, request, where):
    server = ["--server", request.getfixturevalue("server").url] if where == "server" else []
    for done_before in False, True:
        status, names, events = run(card, *server)
        assert (status, sorted(names)) == (1, [["a.mp4"], ["b.mp4"]])
        assert values(events, "result", "done_before") == [done_before] * 2
        assert values(events, "error", "video") == ["card/empty.mp4"]
        assert values(events, "result", "video") == [f"card/{name}" for (name,) in names]
        if not done_before:
            assert set(values(events, "progress", "video")) - {"card/empty.mp4"} == {"card/a.mp4", "card/b.mp4"}
    status, names, events = run("card/a.mp4", "card/b.mp4", "--combine", "--order=given", *server)
    assert (status, names, values(events, "progress", "fraction")[-1]) == (0, [["a.mp4", "b.mp4"]], 1)
    assert {*values(events, "progress", "video"), *values(events, "result", "video")} == {None}


def test_what_a_worker_prints_is_wrapped(run, card, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import sys\nif 'renderer' in sys.argv: print('noise', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    status, names, events = run("card/a.mp4")
    assert (status, names) == (0, [["a.mp4"]])
    assert values(events, "log", "detail") == ["noise"]


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [(["--max-clips=x"], 2, "bad_usage"), (["--duration=soon"], 1, "invalid_option"), ([], 1, "file_error")],
)
def test_a_refusal_is_one_line_of_json(run, arguments, status, code):
    returned, names, events = run("absent.mp4", *arguments)
    assert (returned, names, [event["code"] for event in events]) == (status, [], [code])
