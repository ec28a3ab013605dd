"""Subtitles hold what is heard, in lines that can be read."""

import json
import unicodedata

import av
import pysubs2
import pytest

from keyclip.schemas.transcript import Sentence, Transcript
from keyclip_renderer.subtitle_cues import speech_cues, subtitles
from tests.support import synthetic_talks
from tests.support.synthetic_talks import in_turn, needs_espeak, spoken, subtitled, write_sound
from tests.support.synthetic_videos import RATE_HZ

FIRST, SECOND = "the football team scored three goals", "in the second half"


def bare(text):
    return text.lower().replace("3", "three").strip(".")


def columns(line):
    visible = (letter for letter in line if unicodedata.category(letter) != "Mn")
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in visible)


def assert_readable(cues, text):
    assert "".join("".join(cue.plaintext for cue in cues).split()) == "".join(text.split())
    for cue in cues:
        lines = cue.plaintext.splitlines()
        assert 0 < cue.duration <= 7000
        assert len(lines) <= 2
        assert max(map(columns, lines)) <= 42
        assert not [line for line in lines if unicodedata.category(line[0]) in ("Mn", "Mc", "Po")]


@pytest.fixture(scope="module")
def memo(tmp_path_factory):
    """One sentence, the time between its two halves, and its length."""
    first = spoken(FIRST)
    samples = in_turn(first, spoken(SECOND), pause_s=0.2)
    path = write_sound(tmp_path_factory.mktemp("memo") / "memo.m4a", samples)
    return path, round(len(first) / RATE_HZ + 0.1, 2), len(samples) / RATE_HZ - 0.1


@needs_espeak
def test_an_edited_caption_leaves_the_speech_in_the_subtitles(memo, produce):
    path, _, end_s = memo
    summary, folder = produce(path, transcribe=True, clips=[{"start_s": 0, "end_s": end_s, "caption": "A hat trick"}])
    assert summary.text == "A hat trick"
    for name in ("summary.srt", "summary.vtt", "reel.srt", "reel.vtt"):
        assert bare(subtitled(folder / name)) == f"{FIRST} {SECOND}"
    with av.open(folder / "reel.mp4") as reel:
        assert reel.chapters()[0]["metadata"]["title"] == "A hat trick"
        shown = [bytes(packet)[2:].decode() for packet in reel.demux(subtitles=0) if packet.size > 2]
    assert shown == [cue.plaintext for cue in pysubs2.load(folder / "reel.srt")]


@needs_espeak
def test_a_clip_with_part_of_a_sentence_gets_the_words_heard_in_it(memo, produce):
    path, middle_s, end_s = memo
    clips = [{"start_s": middle_s, "end_s": end_s}, {"start_s": 0, "end_s": middle_s}]
    summary, folder = produce(path, transcribe=True, clips=clips)
    assert [bare(clip.speech) for clip in summary.clips] == [SECOND, FIRST]
    assert [bare(cue.plaintext) for cue in pysubs2.load(folder / "reel.srt")] == [SECOND, FIRST]
    before, after = pysubs2.load(folder / "summary.srt")
    assert before.end <= round(middle_s * 1000) <= after.start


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


@needs_espeak
def test_spoken_mandarin_gets_short_subtitles(tmp_path, produce):
    path = write_sound(tmp_path / "mandarin.m4a", spoken(synthetic_talks.MANDARIN, "cmn-latn-pinyin"))
    _, folder = produce(path, transcribe=True, reel=False)
    transcript = json.loads((folder / "transcript.json").read_text())
    assert transcript["language"] == "zh"
    text = "".join(sentence["text"] for sentence in transcript["sentences"])
    assert_readable(pysubs2.load(folder / "transcript.vtt"), text)
