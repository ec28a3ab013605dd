"""Subtitles hold what is heard, in lines that can be read."""

import json

import av
import pysubs2
import pytest

from tests.support import synthetic_talks
from tests.support.subtitle_checks import assert_readable
from tests.support.synthetic_talks import in_turn, needs_espeak, spoken, subtitled, write_sound
from tests.support.synthetic_videos import RATE_HZ

FIRST, SECOND = "the football team scored three goals", "in the second half"


def bare(text):
    return text.lower().replace("3", "three").strip(".")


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


@needs_espeak
def test_spoken_mandarin_gets_short_subtitles(tmp_path, produce):
    path = write_sound(tmp_path / "mandarin.m4a", spoken(synthetic_talks.MANDARIN, "cmn-latn-pinyin"))
    _, folder = produce(path, transcribe=True, reel=False)
    transcript = json.loads((folder / "transcript.json").read_text())
    assert transcript["language"] == "zh"
    text = "".join(sentence["text"] for sentence in transcript["sentences"])
    assert_readable(pysubs2.load(folder / "transcript.vtt"), text)
