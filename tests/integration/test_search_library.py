"""`keyclip index`, `keyclip search` and their Python functions, on this machine."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from harness.servers import KEYCLIP
from keyclip import Engine, KeyclipError
from keyclip.schemas.summary import Summary
from tests.support.searchable_videos import files_holding, scenes
from tests.support.synthetic_talks import in_turn, needs_espeak, spoken, write_sound
from tests.support.synthetic_videos import photo

FLOWER, TEMPLE = "an orange flower", "a Chinese temple"
SENTENCE = "The whole computer chip was designed by two students."


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    scenes(folder / "garden" / "it's 100%.mp4", "portrait", "flower")
    scenes(folder / "trip.mp4", "china")
    return folder


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("library") / "data"


@pytest.fixture(scope="module")
def library(data_dir):
    with Engine(data_dir=data_dir) as engine:
        yield engine


@pytest.fixture
def disk(originals, data_dir, tmp_path, library):
    """A folder of videos, and an index of it alone."""
    shutil.rmtree(data_dir, ignore_errors=True)
    shutil.copytree(originals, tmp_path / "disk")
    assert library.index(tmp_path / "disk").indexed == 2
    return tmp_path / "disk"


def places(hits):
    return [(Path(hit.video).name, hit.start_s, hit.end_s, hit.kind) for hit in hits]


def test_the_command_indexes_what_is_new_goes_on_after_a_bad_file_and_cuts_a_reel(keyclip, originals, tmp_path):
    shutil.copytree(originals, disk := tmp_path / "disk")
    (disk / "bad.mp4").write_text("no video")
    before = sorted(disk.rglob("*"))
    result = keyclip(
        "search", FLOWER, "disk", "--json", "-o", "out", cwd=tmp_path, KEYCLIP_DATA_DIR=str(tmp_path / "data")
    )
    assert result.returncode == 0, result.stderr
    (hit,) = json.loads(result.stdout)["hits"]
    video = str(disk / "garden" / "it's 100%.mp4")
    assert hit | {"score": 1, "text": ""} == dict(video=video, start_s=6, end_s=12, score=1, kind="seen", text="")  # noqa: C408
    events = [json.loads(line) for line in result.stderr.splitlines()]
    assert [event["video"] for event in events if event["event"] == "warning"] == [str(disk / "bad.mp4")]
    fractions = [event["fraction"] for event in events if event["event"] == "progress" and event["video"]]
    assert (fractions == sorted(fractions), fractions[-1]) == (True, 1)
    reel = Summary.model_validate_json((tmp_path / "out" / "summary.json").read_bytes())
    assert [(clip.start_s, clip.end_s) for clip in reel.clips] == [(6, 12)]
    assert (tmp_path / "out" / "reel.mp4").read_bytes()[4:8] == b"ftyp"
    assert sorted(disk.rglob("*")) == before


def test_a_search_with_nothing_new_imports_no_decoder_and_starts_no_engine(keyclip, disk, data_dir):
    result = keyclip("search", TEMPLE, cwd=disk, KEYCLIP_DATA_DIR=str(data_dir), PYTHONPROFILEIMPORTTIME="1")
    assert result.stdout.splitlines()[-1].split()[:3] == ["trip.mp4", "0:00.0", "0:06.0"]
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert imported & {"lancedb", "av", "cv2", "torch", "transformers", "keyclip.engines.local.engine"} == {"lancedb"}


def test_paths_a_picture_a_limit_and_all_each_shape_the_hits(library, disk, tmp_path):
    assert places(library.search(TEMPLE)) == [("trip.mp4", 0, 6, "seen")]
    assert library.search(TEMPLE, disk / "garden") == library.search("a submarine") == []
    assert {Path(hit.video).name for hit in library.search("a submarine", all=True)} == {"trip.mp4", "it's 100%.mp4"}
    assert len(library.search("a submarine", all=True, limit=1)) == 1
    Image.fromarray(photo("flower")).save(tmp_path / "flower.png")
    assert places(library.search(like=tmp_path / "flower.png")) == [("it's 100%.mp4", 6, 12, "seen")]


def test_an_unplugged_disk_is_searched_until_it_is_pruned(library, disk, tmp_path):
    disk.rename(tmp_path / "away")
    for paths in ([], [disk], [disk / "trip.mp4"]):
        assert [hit.video for hit in library.search(TEMPLE, paths)] == [str(disk / "trip.mp4")]
    with pytest.raises(KeyclipError, match="A reel needs the originals"):
        library.search(TEMPLE, output=tmp_path / "reel")
    assert library.index(disk / "garden", prune=True).forgotten == 1
    assert (library.search(FLOWER), len(library.search(TEMPLE))) == ([], 1)
    assert (library.index(prune=True).forgotten, library.search(TEMPLE)) == (1, [])


def test_a_moved_file_or_a_copy_is_not_indexed_again_and_a_changed_one_is(library, disk):
    moved = (disk / "trip.mp4").rename(disk / "garden" / os.fsdecode(b"caf\xe9.mp4"))
    shutil.copy(disk / "garden" / "it's 100%.mp4", disk / "copy.mp4")
    report = library.index(disk, prune=True)
    assert (report.indexed, report.known, report.forgotten) == (0, 3, 0)
    assert [hit.video for hit in library.search(TEMPLE)] == [str(moved)]
    assert len(library.search(FLOWER)) == 1
    shutil.copy(disk / "copy.mp4", moved)
    assert library.search(TEMPLE, disk) == library.search(TEMPLE) == []


@needs_espeak
def test_speech_is_found_as_it_is_heard_or_as_a_transcript_has_it(library, disk):
    write_sound(disk / "talk.m4a", in_turn(spoken(SENTENCE), pause_s=1.5))
    (heard,) = library.search("who designed the computer chip", disk)
    assert (Path(heard.video).name, heard.kind, "two students" in heard.text) == ("talk.m4a", "said", True)
    (disk / "talk.en.vtt").write_text(f"WEBVTT\n\n00:00.000 --> 00:04.000\n{SENTENCE}\n")
    assert places(library.search("two students", disk)) == [("talk.m4a", 0, 4, "said")]
    (disk / "talk.en.vtt").rename(disk / "meeting.vtt")
    assert {Path(hit.video).name for hit in library.search("two students", disk)} == {"talk.m4a", "meeting.vtt"}


def test_own_captions_are_found_until_they_are_withdrawn(library, disk, data_dir):
    def caption(text):
        library.summarize(disk / "trip.mp4", clips=[{"start_s": 1, "end_s": 4, "caption": text}], captions=False)

    caption("Grandmother's quokkaword birthday")
    shutil.rmtree(data_dir / "search")
    (hit,) = library.search("quokkaword birthday", disk)
    assert (hit.start_s, hit.end_s, hit.kind, hit.text) == (1, 4, "text", "Grandmother's quokkaword birthday")
    caption("")
    assert library.search("quokkaword birthday") == files_holding(data_dir, "quokkaword") == []


@pytest.mark.parametrize("damaged", ["*/pictures.lance/data/*", "*/*/_versions/*", "*.sqlite3"])
def test_a_damaged_index_is_made_again(library, disk, data_dir, damaged):
    files = list((data_dir / "search" / "library").glob(damaged))
    assert files
    for path in files:
        path.write_bytes(b"damage" * 30)
    assert places(library.search(TEMPLE, disk)) == [("trip.mp4", 0, 6, "seen")]


def test_two_commands_at_once_index_each_video_once(library, disk, data_dir):
    shutil.rmtree(data_dir)
    environment = os.environ | {"KEYCLIP_DATA_DIR": str(data_dir)}
    commands = [subprocess.Popen([*KEYCLIP, "index", disk], env=environment) for _ in range(2)]
    assert [command.wait() for command in commands] == [0, 0]
    assert (library.index(disk).known, places(library.search(TEMPLE))) == (2, [("trip.mp4", 0, 6, "seen")])


def test_a_reel_never_takes_the_place_of_a_summary(library, disk, tmp_path):
    library.summarize(disk / "trip.mp4", tmp_path / "summary", captions=False, reel=False)
    with pytest.raises(KeyclipError, match="holds a result made without a query"):
        library.search(TEMPLE, output=tmp_path / "summary")


@pytest.mark.parametrize(
    ("arguments", "detail"),
    [
        ({}, "Give either words or a picture"),
        ({"text": " \n"}, "Give either words or a picture"),
        ({"text": "a", "like": b"x"}, "Give either words or a picture"),
        ({"text": "a", "limit": 0}, "limit: give 1 or more"),
        ({"text": "a" * 1001}, "the limit is 1,000"),
        ({"like": b"no picture"}, "The picture cannot be read"),
        ({"like": "absent.jpg"}, "absent.jpg: No such file"),
        ({"text": "a", "paths": "absent"}, "absent: No such file"),
    ],
)
def test_a_wrong_argument_is_named(library, arguments, detail):
    with pytest.raises(KeyclipError, match=detail):
        library.search(**arguments)
