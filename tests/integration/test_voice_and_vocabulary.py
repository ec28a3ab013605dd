"""What the voice detector takes for a talk, and the words that Whisper is told to expect."""

import numpy as np
import pytest

from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.transcript import Sentence, Transcript
from keyclip_speech import transcript_fit
from keyclip_speech.vocabulary import expected_words
from keyclip_speech.voice_sampling import heard_in, is_mostly_speech, speech_share
from tests.support.synthetic_talks import FILLERS, in_turn, needs_espeak, spoken, talk, write_sound
from tests.support.synthetic_videos import RATE_HZ, hiss

pytestmark = needs_espeak


def heard(samples):
    return [heard_in(samples.astype(np.float32), 0)]


@pytest.fixture(scope="module")
def lines():
    return [spoken(text) for text in FILLERS]


def test_speech_counts_where_there_is_little_other_sound(lines):
    speech = in_turn(*lines)
    seconds = len(speech) / RATE_HZ
    assert is_mostly_speech(heard(speech))
    assert is_mostly_speech(heard(np.r_[speech, hiss(1.4 * seconds, 0.001)]))
    assert not is_mostly_speech(heard(np.r_[speech, hiss(1.4 * seconds, 0.1)]))
    assert not is_mostly_speech(heard(np.r_[speech, hiss(4 * seconds, 0.001)]))


def test_a_crowd_is_no_talk(lines):
    speech, rng = in_turn(*lines), np.random.default_rng(0)
    voices = [
        np.interp(
            np.arange(15 * RATE_HZ) * rng.uniform(0.9, 1.4),
            np.arange(len(speech)),
            np.roll(speech, rng.integers(len(speech))),
        )
        for _ in range(60)
    ]
    assert not is_mostly_speech(heard(sum(voices) / 20))


def test_singing_is_no_talk():
    def note(word, pitch):
        """One period of its vowel is repeated, and it is played faster for a higher note."""
        voice = spoken(word)
        at = np.abs(voice).argmax()
        period = max(range(110, 220), key=lambda lag: voice[at : at + 200] @ voice[at + lag : at + lag + 200])
        held = np.r_[voice[:at], np.tile(voice[at : at + period], 40), voice[at:]]
        return np.interp(np.arange(0, len(held), pitch), np.arange(len(held)), held)

    words = ("row", "boat", "down", "stream", "life", "dream")
    song = heard(np.concatenate([note(word, pitch) for pitch in (1, 1.12, 1.26) for word in words]))
    assert speech_share(song) > 0.5
    assert not is_mostly_speech(song)


def test_another_recordings_pauses_give_its_transcript_away(lines):
    def timed(order):
        parts, sentences = [], []
        for index in order:
            start_s = sum(map(len, parts)) / RATE_HZ
            sentences.append(
                Sentence(start_s=start_s, end_s=start_s + len(lines[index]) / RATE_HZ, text=FILLERS[index])
            )
            parts += [lines[index], np.zeros(RATE_HZ * (4 if index % 2 else 1))]
        return np.concatenate(parts), Transcript(sentences=sentences)

    samples, own = timed(range(7))
    assert transcript_fit.doubt(own, heard(samples), []) is None
    assert "pauses" in transcript_fit.doubt(own, heard(talk(fillers_each=0)[0][: len(samples)]), [])


def test_a_vocabulary_spells_a_name_and_is_not_read_out_in_noise(tmp_path, summarize):
    samples = np.r_[spoken("We describe the circuit in Verilog, and then we test it."), hiss(8, 0.05), spoken("sh")]
    path = write_sound(tmp_path / "memo.m4a", samples)
    assert "Verilog" not in summarize(path, duration="100%").text
    text = summarize(path, duration="100%", vocabulary="Verilog, Kubernetes").text
    assert (text.count("Verilog"), "Kubernetes" in text) == (1, False)


def test_slides_give_their_rare_words_the_nearest_first():
    def slide(start_s, text):
        return TextFrame(kind="slide", start_s=start_s, end_s=start_s + 100, time_ms=0, heading="", text=text)

    slides = [
        slide(0, "Writing a testbench"),
        slide(200, "Design in Verilog\nx1 = y www.exmpl.org"),
        slide(3000, "Quartus"),
    ]
    assert expected_words("ModelSim; Intel FPGA", slides, (210, 360), None) == [
        "ModelSim",
        "Intel FPGA",
        "Verilog",
        "testbench",
    ]
