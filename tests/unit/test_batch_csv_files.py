"""The CSV files of the command: a user's list of clips, and the index of a folder's results."""

from pathlib import Path

import pytest

from keyclip.errors import KeyclipError
from keyclip.local_video_paths import LocalVideo, under_one_root
from keyclip.user_clips_reader import read_clips
from keyclip_cli.batch.index_csv import Row, index_csv


def videos(*paths):
    return under_one_root([LocalVideo(Path(path), Path(path).parent) for path in paths])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("start,end,caption,video\n1,2,caf\xe9,a.mp4", "row 2: its text is not UTF-8"),
        ("start,end\n1,2", "row 2: video is ``"),
        ("start,end,video\n", "it lists no clip"),
    ],
)
def test_an_ambiguous_list_of_clips_names_the_cause(tmp_path, content, message):
    (tmp_path / "clips.csv").write_text(content, "cp1252")
    with pytest.raises(KeyclipError, match=message):
        read_clips(tmp_path / "clips.csv", videos("a.mp4", "day/b.mp4"))


def test_videos_of_one_name_are_told_apart_by_their_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def chosen(*typed):
        Path("clips.csv").write_text("video,start,end\n" + "".join(f"{name},1,4\n" for name in typed))
        return [
            clip["video"] for clip in read_clips(Path("clips.csv"), videos("m/a/x.mov", "m/b/x.mov", "m/c/a/x.mov"))
        ]

    assert chosen("m/b/x.mov", "./m/a/x.mov", "B/x.mov", "a/x.mov", tmp_path / "m/c/a/x.mov") == [1, 0, 1, 0, 2]
    assert chosen(f"{tmp_path.name}/m/b/x.mov") == [1]
    with pytest.raises(KeyclipError, match=r"ambiguous: 3 videos fit\. Give more of its path, such as a/x\.mov"):
        chosen("x.mov")
    with pytest.raises(KeyclipError, match="Give one video's file name or path"):
        chosen("mov")


def test_a_caption_can_start_like_a_comment(tmp_path):
    (tmp_path / "clips.csv").write_text("caption,start,end\n# 1 goal,3,5\n# to be checked\nSave,7,9\n")
    assert [clip["caption"] for clip in read_clips(tmp_path / "clips.csv", videos("a.mp4"))] == ["# 1 goal", "Save"]


def test_index_cells_stay_text():
    written = index_csv([Row("@a.mp4", "succeeded", captions='-1;=cmd "x"')]).decode("utf-8-sig")
    assert written.splitlines()[1] == '\'@a.mp4,succeeded,,,,"\'-1;\'=cmd ""x"""'
