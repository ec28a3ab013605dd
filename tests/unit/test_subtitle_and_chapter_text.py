"""Subtitles and chapters are readable in any script, and users' text stays text in them."""

import html

import pysubs2
import pytest

from keyclip.schemas.transcript import Sentence, Transcript
from keyclip_renderer.exports.chapters import youtube_chapters
from keyclip_renderer.subtitle_cues import Cue, speech_cues, subtitles
from tests.support import synthetic_talks
from tests.support.subtitle_checks import NASTY, assert_readable


@pytest.mark.parametrize("kind", ["vtt", "srt"])
def test_markup_in_a_subtitle_stays_text(kind):
    text = subtitles([Cue(3661.5, 3666, NASTY)], kind).decode()
    (cue,) = pysubs2.SSAFile.from_string(text)
    line = text.strip().splitlines()[-1]
    assert (cue.start, cue.end, text.count("-->")) == (3_661_500, 3_666_000, 1)
    assert not set(line) & set("<>{}\\")
    assert html.unescape(line) == " ".join(NASTY.split()) if kind == "vtt" else "an8" in line


def test_chapters_follow_youtubes_rules():
    starts = [(14.9, "One at 1:30"), (19, "Too soon"), (3700, "Two\n0:05 <b>"), (3795, "Too late")]
    assert youtube_chapters(starts, 3800) == [
        "0:00 Start",
        "0:14 One at 1\u223630",
        "1:01:40 Two 0\u223605 \u2039b\u203a",
    ]
    assert youtube_chapters([(4, "First")], 60) == ["0:00 First"]


def test_a_transcript_without_word_times_is_parted_by_its_letters():
    stored = {"schema": 1, "sentences": [{"start_s": 10, "end_s": 14, "text": "Cats purr when glad."}]}
    transcript = Transcript.model_validate(stored)
    found = [[part.text for part in transcript.within(*span)] for span in [(0, 12), (12, 20), (0, 20), (0, 10.1)]]
    assert found == [["Cats purr"], ["when glad."], ["Cats purr when glad."], []]


@pytest.mark.parametrize("kind", ["srt", "vtt"])
@pytest.mark.parametrize(
    ("text", "length_s"),
    [
        (synthetic_talks.MANDARIN, 27),
        (synthetic_talks.MANDARIN, 5),
        (" ".join(synthetic_talks.TOPICS["volcanoes"]), 12),
        ("So very slowly.", 20),
        ("Goooal", 12),
        ("วันนี้เราจะพูดถึงแผนพัฒนาของบริษัทและตลาดในปีหน้า" * 3, 10),
        ("आज हम कंपनी की अगले साल की योजना के बारे में बात करेंगे " * 3, 10),
    ],
    ids=["mandarin", "fast mandarin", "english", "slow", "one word", "thai", "hindi"],
)
def test_subtitles_are_short_in_any_script(text, length_s, kind):
    written = subtitles(speech_cues([Sentence(start_s=1, end_s=1 + length_s, text=text)]), kind)
    assert_readable(pysubs2.SSAFile.from_string(written.decode()), text)
