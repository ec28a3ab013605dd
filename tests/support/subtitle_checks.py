"""What makes subtitles readable, and a caption that would break a careless writer."""

import unicodedata

NASTY = 'A <script>alert("x")</script> & {\\an8} sign\n002  AX  V  C  1:23 --> 0:02 café'


def columns(line):
    visible = (letter for letter in line if unicodedata.category(letter) != "Mn")
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in visible)


def assert_readable(cues, text):
    assert cues
    assert "".join("".join(cue.plaintext for cue in cues).split()) == "".join(text.split())
    for cue in cues:
        lines = cue.plaintext.splitlines()
        assert 0 < cue.duration <= 7000
        assert len(lines) <= 2
        assert max(map(columns, lines)) <= 42
        assert not [line for line in lines if unicodedata.category(line[0]) in ("Mn", "Mc", "Po")]
