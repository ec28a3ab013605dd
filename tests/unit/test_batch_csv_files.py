"""The CSV files of the command: a user's list of clips, and the index of a folder's results."""

from pathlib import Path

import pytest

from keyclip.errors import KeyclipError
from keyclip.local_video_paths import LocalVideo, under_one_root
from keyclip.options import NO_CAPTION, Options
from keyclip.schemas.summary import SummarisedVideo, Summary
from keyclip.storage.output_folder import OutputFolder
from keyclip.user_clips_reader import read_clips
from keyclip_cli.batch.index_csv import Row, index_csv, summary_row, update_index
from tests.support.output_folder_contents import index_of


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
    written = index_csv([Row("@a.mp4", "succeeded", captions='-1;=cmd "x"', title="=1")]).decode("utf-8-sig")
    assert written.splitlines()[1] == '\'@a.mp4,succeeded,,,,"\'-1;\'=cmd ""x""",\'=1,,'


def test_an_index_without_descriptions_keeps_its_rows_beside_a_described_one(tmp_path):
    folder = OutputFolder(tmp_path, "index")
    released = b"video,status,error,result,clips,captions\r\nold.mp4,succeeded,,old.keyclip,2,'=A cat.\r\n"
    folder.write(["index.csv"], lambda _name: [released])
    (tmp_path / "old.keyclip").mkdir()
    (tmp_path / "old.keyclip/summary.json").touch()
    about = {"title": "Cycling", "description": "A video. Of a ride.", "keywords": ["cycling", "dirt track"]}
    video = SummarisedVideo(name="new.mp4", duration_s=9, width=2, height=2, scores=[], **about)
    update_index(folder, [summary_row("new.mp4", "new.keyclip", Summary(videos=[video], clips=[]))])
    old, new = index_of(tmp_path).values()
    assert list(old.values()) == ["old.mp4", "succeeded", "", "old.keyclip", "2", "'=A cat.", "", "", ""]
    assert [new[column] for column in about] == ["Cycling", "A video. Of a ride.", "cycling, dirt track"]


def test_a_dash_in_a_list_of_clips_removes_the_caption(tmp_path):
    (tmp_path / "clips.csv").write_text(
        "start,end,caption\n1,2,-\n3,4,'-\n5,6, \N{EN DASH} \n7,8,\n9,10,- Hi\n", "utf-8"
    )
    edits = Options(clips=read_clips(tmp_path / "clips.csv", videos("a.mp4"))).clips
    assert [edit.caption for edit in edits] == [NO_CAPTION] * 3 + ["", "- Hi"]
