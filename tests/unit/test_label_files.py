"""Label files give one result however they were saved, or a message that names the row."""

import pytest

from keyclip.errors import KeyclipError
from keyclip.schemas.label_file_reader import read_labels
from keyclip_classifier.training.ratings import rate_seconds

SAME = {
    "clean": "start,end,score\n1.5,83.5,4\n90,100,2.5\n",
    "semicolons": "start;end;score\r\n1,5;83,5;4\r\n90;100;2,5\r\n",
    "quoted commas": 'start,end,score\n"1,5","83,5",4\n90,100,"2,5"',
    "tabs and a BOM": "\ufeffStart\tEND\tScore\n1.5\t83.5\t4\n90\t100\t2.5\n",
    "title": "My ride, start to end;;\n\nStart Time (s);End (s);Score;Note\n1.5;83.5;4;a, b\n;;;\n\n90;100;2.5;\n",
    "clocks": "end, start, score\r1:23.5, 0:01.5, 4\r00:01:40, 01:30, 2.5\r",
    "subtitle times": "sep=;\nstart;end;score\n00:00:01,500;00:01:23,500;4\n00:01:30,000;00:01:40,000;2,5\n",
    "row numbers": ",start,end,score,\n0,1.5,83.5,4,\n1,90,100,2.5,\n",
    "comments": "note,start,end,score\n# by Ann, not checked\n# 1 goal,1.5,83.5,4\n#2,90,100,2.5\n",
    "a row commented out": "start,end,score\n1.5,83.5,4\n# 85,86,1\n90,100,2.5\n",
    "totals": "note,start,end,score\nTotal,1.5,83.5,4\n,90,100,2.5\nTotal,91.5,183.5,6.5\n",
    "Markdown": "```csv\nstart,end,score\n1.5,83.5,4\n90,100,2.5\n```\n",
    "full width": "start,end,score\n\uff11\uff0e\uff15,83.5,4\0\n90,100,2.5\n",
    "three decimals": "start;end;score\n1,500;83,500;4\n90;100;2,5\n",
}


def written(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "ride.csv").write_bytes(text.encode(encoding))
    return path


def ratings(tmp_path, text, seconds=8):
    path = written(tmp_path, text)
    return rate_seconds(path, read_labels(path), seconds)


@pytest.mark.parametrize("kind", SAME)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, kind):
    labels = read_labels(written(tmp_path, SAME[kind]))
    assert [(label.start_s, label.end_s, label.score) for label in labels] == [(1.5, 83.5, 4), (90, 100, 2.5)]


@pytest.mark.parametrize("end", ["1,200.25", "1.200,25", "1\xa0200,25", "1'200.25"])
def test_thousands_that_are_beyond_doubt_are_read(tmp_path, end):
    assert read_labels(written(tmp_path, f"start;end\n1;{end}\n"))[0].end_s == 1200.25


def test_a_rater_is_one_person_however_the_name_was_typed(tmp_path):
    labels = read_labels(written(tmp_path, "start,end,rater\n1,2,Zoë\n3,4,Zoe\u0308.\n5,6,\uff3aoë\n"))
    assert [label.rater for label in labels] == ["zoë"] * 3


def test_raters_stay_distinct_in_a_windows_encoding(tmp_path):
    labels = read_labels(written(tmp_path, "start,end,rater\n1,2,Zoë\n1,2,Zoé\n3,4, zoë\n", "cp1252"))
    assert labels[0].rater == labels[2].rater != labels[1].rater


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n3,4\n", "ride.csv: no header row names"),
        ("start,end\n1,5,3,5\n", "row 2: it has more values"),
        ("start;end\n1,250;2,500\n", "row 2: start is `1,250`, which can mean 1.25 or 1250"),
        ("start;end\n0,5;2\n3;1.200\n", "row 3: end is `1.200`, which can mean"),
        ("Title\n\nstart,end\n5,3\n", r"row 4: end \(3\) is not after start \(5\)"),
        ("start;end\n3;1.200\n", "row 2: end is `1.200`, which can mean"),
        ("start,end\n#REF!,2\n", "row 2: start is `#REF!`"),
        ("start,end\n1,\n", "row 2: end is empty"),
        ("start,end\n-1,2\n", "row 2: start is negative"),
        ("start,end\n1,nan\n", "row 2: end is `nan`"),
        ("start,end\n0:01,00:00:02:12\n", "row 2: end is `00:00:02:12`, which is no time"),
        ("start,end,score\n1,2,3\n2,3,\n", "row 3: score is empty"),
        ("start,end,End\n1,2,3\n", "row 1: the header has two `end`"),
        ("start,end\n00:01:00,00:05:00\n", "row 2: it ends at 300 s, but the video lasts 8 s"),
        ("start,end,score\n0,6,1\n2,4,5\n", "row 3: it overlaps row 2"),
    ],
)
def test_an_ambiguous_or_wrong_file_is_refused_with_its_row(tmp_path, text, message):
    with pytest.raises(KeyclipError, match=message):
        ratings(tmp_path, text)


def test_votes_count_from_60_percent_of_the_peak(tmp_path):
    votes = ratings(tmp_path, "start,end,rater\n0,6,a\n2,5,b\n3,4,c\n")
    assert votes.informative.nonzero()[0].tolist() == [2, 3, 4]


def test_a_label_shorter_than_a_second_still_counts(tmp_path):
    assert ratings(tmp_path, "start,end\n2.6,2.9\n").informative.nonzero()[0].tolist() == [2]


def test_a_file_with_no_rows_marks_nothing(tmp_path):
    assert not ratings(tmp_path, "start,end\n").informative.any()
