"""The README's recipes run as they are written, and make the files that it says.

The HTTP calls run with the API manual's examples, whose server has its models loaded already.
"""

import json
import shutil

import av
import pytest

from harness.servers import KEYCLIP
from tests.support.camera_recordings import event_rows, record
from tests.support.readme_recipes import README_SERVER, picture_size, recipe_blocks, run_blocks
from tests.support.searchable_videos import scenes
from tests.support.slide_shows import show, slide
from tests.support.synthetic_talks import write_sound
from tests.support.synthetic_videos import drums, write_video
from tests.support.written_talks import SENTENCE_S, VOLCANOES, write_transcript


@pytest.fixture
def clone(tmp_path):
    """A folder whose `./run` is the installed command, so that nothing is installed again."""
    (tmp_path / "run").symlink_to(KEYCLIP[0])
    return tmp_path


@pytest.fixture(scope="module")
def flower(tmp_path_factory):
    """The recipes share it, so that it is analysed and captioned once."""
    return scenes(tmp_path_factory.mktemp("flower") / "flower.mp4", "flower")


def test_a_lecture_becomes_notes(clone):
    said = VOLCANOES[:3]
    write_video(clone / "lecture.mp4", show((0, slide("Volcanoes", "Magma rises"))), SENTENCE_S * len(said), fps=1)
    write_transcript(clone / "lecture.vtt", said)
    run_blocks(recipe_blocks("Turn a lecture into notes"), clone)
    result = clone / "lecture.keyclip"
    for name in ("notes.md", "report.html"):
        assert "volcano erupts when hot magma rises" in (result / name).read_text()
    assert (result / "slides.pdf").read_bytes().startswith(b"%PDF")
    assert picture_size(result / "reel.mp4") == (640, 360)


def test_a_cameras_events_are_listed(clone):
    shutil.copy(record(clone / "recorder/gate", 0), clone / "gate.mp4")
    run_blocks(recipe_blocks("List a security camera's events"), clone)
    result, day = clone / "gate.keyclip", clone / "days/gate/2026-03-14"
    for folder in (result, day):
        (event,) = event_rows(folder / "events.csv")
        assert float(event["offset_s"]) == pytest.approx(15, abs=1)
        assert (folder / event["clip"]).is_file()
    assert (result / "storyboard.jpg").is_file()
    assert "recap.mp4" in (day / "index.html").read_text()
    assert (day / "recap.mp4").is_file()


def test_a_folder_becomes_a_vertical_reel_with_music(clone, flower):
    (clone / "trip").mkdir()
    shutil.copy(flower, clone / "trip")
    write_sound(clone / "song.mp3", drums(8, 120), "libmp3lame")
    run_blocks(recipe_blocks("Make a vertical reel with music"), clone)
    width, height = picture_size(clone / "trip-reel/reel.mp4")
    assert width / height == pytest.approx(9 / 16, abs=0.01)
    with av.open(clone / "trip-reel/reel.mp4") as reel:
        assert max(abs(frame.to_ndarray()).max() for frame in reel.decode(audio=0)) > 0.1


def test_an_archive_is_searched(clone, flower):
    (clone / "videos").mkdir()
    shutil.copy(flower, clone / "videos")
    blocks = [(kind, code.replace("people running", "a flower")) for kind, code in recipe_blocks("Search an archive")]
    assert "videos/flower.mp4" in run_blocks(blocks, clone)
    assert picture_size(clone / "found/reel.mp4") == picture_size(flower)


def test_a_program_reads_the_summary(clone, flower):
    shutil.copy(flower, clone / "video.mp4")
    blocks = [(kind, code) for kind, code in recipe_blocks("Call it from a program") if README_SERVER not in code]
    printed = run_blocks(blocks, clone)
    (clip,) = json.loads((clone / "summary.json").read_text())["clips"]
    assert printed == f"0 to 6 s: {clip['caption']}\n"
    assert picture_size(clone / "best/reel.mp4") == picture_size(flower)
