"""Transcripts as Zoom, Teams and YouTube write them."""

import pytest

from keyclip.errors import KeyclipError
from keyclip.transcripts.reader import read_transcript

ZOOM = """WEBVTT

1
00:00:01.000 --> 00:00:04.000
Host (she/her): Good morning. The budget for the bridge

2
00:00:04.000 --> 00:00:06.000
Host (she/her): has one flaw: the steel.

3
00:00:06.500 --> 00:00:08.000
Room 2: How much is missing?
"""
TEAMS = """WEBVTT

NOTE duration:"00:00:09"

0f3c1a52-7b1e/12-0
00:00:01.000 --> 00:00:05.000
<v Chair, The>We start with R&amp;D and
the plan for</v>

0f3c1a52-7b1e/13-0
00:00:02.000 --> 00:00:02.500
<v Guest>Yes.</v>

NOTE Confidence: 0.9

0f3c1a52-7b1e/12-1
00:00:05.000 --> 00:00:09.000
<v Chair, The>the year
2030</v>
"""
YOUTUBE = (
    "WEBVTT\nKind: captions\nLanguage: en\n\n"
    "00:00:00.000 --> 00:00:01.990 align:start position:0%\n \n"
    "today<00:00:00.500><c> we</c><00:00:00.800><c> bake</c>\n\n"
    "00:00:01.990 --> 00:00:02.000 align:start position:0%\ntoday we bake\n \n\n"
    "00:00:02.000 --> 00:00:05.990 align:start position:0%\ntoday we bake\n"
    "rye<00:00:02.400><c> bread</c><00:00:05.000><c> first</c><00:00:05.500><c> the</c>\n\n"
    "00:00:05.990 --> 00:00:06.000 align:start position:0%\nrye bread first the\n \n\n"
    "00:00:06.000 --> 00:00:06.600 align:start position:0%\nrye bread first the\nflour\n\n"
    "00:00:06.600 --> 00:00:06.610 align:start position:0%\nflour\n \n\n"
    "00:00:06.610 --> 00:00:09.000 align:start position:0%\nflour\n[Music]\n"
)


def said(text):
    sentences = read_transcript(text.encode()).sentences
    return [(sentence.speaker, sentence.text) for sentence in sentences]


def srt(*cues):
    return "".join(
        f"{number}\n00:00:{start:02},000 --> 00:00:{end:02},000\n{text}\n\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


@pytest.mark.parametrize(
    "saved",
    [
        ZOOM,
        "\ufeff" + ZOOM.replace("\n", "\r\n"),
        ZOOM.replace("\n", " \n"),
        ZOOM.rstrip(),
        ZOOM.replace("00:00:", "0:"),
    ],
)
def test_zoom_names_are_speakers_and_fragments_become_sentences(saved):
    assert said(saved) == [
        ("Host (she/her)", "Good morning."),
        ("Host (she/her)", "The budget for the bridge has one flaw: the steel."),
        ("Room 2", "How much is missing?"),
    ]


@pytest.mark.parametrize("saved", [TEAMS, TEAMS.replace("\n", "\r"), TEAMS.replace("<v ", "<v\xa0")])
def test_a_sentence_goes_on_past_another_speakers_cue(saved):
    transcript = read_transcript(saved.encode())
    assert [(each.start_s, each.end_s, each.speaker, each.text) for each in transcript.sentences] == [
        (1, 9, "Chair, The", "We start with R&D and the plan for the year 2030"),
        (2, 2.5, "Guest", "Yes."),
    ]
    assert [sentence.text for sentence in transcript.within(5, 9)] == ["the year 2030"]


def test_rolling_cues_give_each_word_once_with_its_time():
    first, second = read_transcript(YOUTUBE.encode()).sentences
    assert (first.text, second.text) == ("today we bake rye bread", "first the flour")
    assert [word.start_s for word in first.words] == [0, 0.5, 0.8, 2, 2.4]
    assert (second.start_s, second.end_s) == (5, 6.6)


def test_lines_that_stay_on_screen_end_where_the_next_begins():
    first, second = read_transcript(srt((0, 4, "One comes first."), (2, 6, "Two is next.")).encode()).sentences
    assert (first.end_s, second.start_s) == (2, 2)


def test_markup_and_noises_go_and_code_stays():
    cues = srt(
        (0, 2, r"{\an8}<i>Use</i> a <font color=red>List<String></font> if a < b."),
        (2, 3, "[door slams]"),
        (3, 5, "- Is it items[0]?\n- No."),
        (5, 6, "No."),
        (6, 8, ">> TUTOR: Note: it is\n42"),
    )
    assert said(cues) == [
        (None, "Use a List<String> if a < b."),
        (None, "Is it items[0]?"),
        (None, "No."),
        (None, "No."),
        ("TUTOR", "Note: it is 42"),
    ]


def test_the_words_tell_the_language():
    assert read_transcript(ZOOM.encode()).language == "en"
    assert read_transcript(srt((0, 3, "Heute sprechen wir über die Brücke.")).encode()).language == "de"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Just some notes.", "no timed text"),
        (srt((0, 2, "[Music]")).encode(), "no spoken words"),
        (srt((0, 2, "Caf\xe9")).encode("cp1252"), "not UTF-8 text, on line 3"),
        (ZOOM.replace("00:00:04.000 --> 00:00:06.000", "00:00:04 --> 6").encode(), "on line 8"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(content, cause):
    with pytest.raises(KeyclipError, match=cause):
        read_transcript(content)
