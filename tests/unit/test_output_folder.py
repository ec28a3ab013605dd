"""Where a result is written, and what it may replace there."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.storage.output_folder import OutputFolder
from keyclip_cli.batch.worklist import make_worklist
from tests.support.output_folder_contents import files


def test_one_video_gets_the_named_folder_or_one_of_its_own_name(tmp_path):
    for output, expected in (None, "ride.keyclip"), (tmp_path, str(tmp_path)):
        (item,) = make_worklist([tmp_path / "ride.mp4"], output, Options(), None, combine=False).items
        assert str(item.folder.path) == expected


def test_a_second_result_replaces_the_first_and_leaves_other_files(tmp_path):
    folder = OutputFolder(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    folder.write(["keyframes/0001.jpg", "keyframes/0002.jpg", "keyframes/0003.jpg"], lambda name: [b"first"])
    (tmp_path / "keyframes/0003.jpg").write_text("retouched")
    folder.write(["keyframes/0001.jpg"], lambda name: [b"second"])
    left = {path.name: path.read_text() for path in tmp_path.rglob("[!.]*.*")}
    assert left == {"notes.txt": "mine", "0001.jpg": "second", "0003.jpg": "retouched"}


def test_a_study_in_a_summarys_folder_leaves_the_summary(tmp_path):
    OutputFolder(tmp_path).write(["summary.json"], lambda name: [b"summary"])
    OutputFolder(tmp_path, "study").write(["study.json"], lambda name: [b"study"])
    assert sorted(path.name for path in tmp_path.glob("s*")) == ["study.json", "summary.json"]


def test_an_edited_file_is_never_overwritten(tmp_path):
    folder = OutputFolder(tmp_path)
    folder.write(["summary.json", "summary.srt"], lambda name: [b"first"])
    (tmp_path / "summary.srt").write_text("corrected")
    with pytest.raises(KeyclipError, match=r"summary\.srt was not written by Keyclip, or has been edited"):
        folder.write(["summary.json", "summary.srt"], lambda name: [b"second"])
    assert [(tmp_path / name).read_text() for name in ("summary.json", "summary.srt")] == ["first", "corrected"]


def test_a_server_cannot_write_outside_the_folder(tmp_path):
    with pytest.raises(KeyclipError, match="outside"):
        OutputFolder(tmp_path / "out").write(["../escaped"], lambda name: b"")


def test_different_queries_never_share_a_folder(tmp_path):
    queries = ["C", "C++", "../C", "🐝", "🐞", "𠀀" * 99, "𠀀" * 100]
    video = tmp_path / f"{'é' * 125}.mp4"
    worklists = [make_worklist([video], None, Options(query=query), None, combine=False) for query in queries]
    for worklist in worklists:
        (tmp_path / worklist.items[0].folder.path).mkdir()
    assert len(list(tmp_path.iterdir())) == len(queries)


def test_writers_to_one_folder_take_turns(tmp_path):
    def write(number):
        names = [f"{number}.txt", *(f"keyframes/{index}.jpg" for index in range(20))]
        OutputFolder(tmp_path).write(names, lambda name: [b"%d" % number])

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(12)))
    assert (len(files(tmp_path)), len(set(files(tmp_path).values()))) == (21, 1)
    assert len(json.loads((tmp_path / ".keyclip-files.json").read_text())) == 22


def test_what_a_killed_writer_left_goes_with_the_next_run(tmp_path):
    script = """import os, pathlib, sys
from keyclip.storage.output_folder import OutputFolder
OutputFolder(pathlib.Path(sys.argv[1])).write(["a", "b"], lambda name: [b""] if name == "a" else os._exit(9))"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path], check=False).returncode == 9
    assert len(list(tmp_path.glob(".partial-*"))) == 1
    (mine := tmp_path / ".partial-download").mkdir()
    (mine / "notes.txt").touch()
    OutputFolder(tmp_path).check([])
    assert list(tmp_path.glob(".partial-*")) == [mine]
