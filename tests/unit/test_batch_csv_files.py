"""The CSV files of the command: a user's list of clips, and the index of a folder's results."""

import pytest

from keyclip.errors import KeyclipError
from keyclip_cli.batch.index_csv import Row, index_csv
from keyclip_cli.batch.user_clips_reader import read_clips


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
        read_clips(tmp_path / "clips.csv", ["a.mp4", "day/b.mp4"])


def test_a_caption_can_start_like_a_comment(tmp_path):
    (tmp_path / "clips.csv").write_text("caption,start,end\n# 1 goal,3,5\n# to be checked\nSave,7,9\n")
    assert [clip["caption"] for clip in read_clips(tmp_path / "clips.csv", ["a.mp4"])] == ["# 1 goal", "Save"]


def test_index_cells_stay_text():
    written = index_csv([Row("@a.mp4", "succeeded", captions='-1;=cmd "x"')]).decode("utf-8-sig")
    assert written.splitlines()[1] == '\'@a.mp4,succeeded,,,,"\'-1;\'=cmd ""x"""'
