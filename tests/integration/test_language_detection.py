"""Which language is heard, and what becomes of Whisper's loops."""

import json
import subprocess
from collections import Counter
from itertools import groupby

import numpy as np
import pytest

from tests.support import synthetic_talks
from tests.support.synthetic_talks import in_turn, needs_espeak, spoken, write_sound

SPANISH = [
    "Buenos días a todos y bienvenidos a la reunión.",
    "Hoy vamos a hablar del presupuesto del próximo año.",
    "La empresa necesita contratar a tres personas nuevas.",
    "Muchas gracias por su atención.",
]
ENGLISH = synthetic_talks.TOPICS["baking bread"]


@pytest.fixture(scope="module")
def transcribe(produce):
    def run(path, **options):
        _, folder = produce(path, transcribe=True, reel=False, **options)
        transcript = json.loads((folder / "transcript.json").read_text())
        return transcript, " ".join(sentence["text"] for sentence in transcript["sentences"]).lower()

    return run


@pytest.fixture(scope="module")
def accent(real_data):
    """45 s of English with a Dutch accent."""
    source = ["-ss", "10", "-t", "45", "-i", real_data / "formats/audio_only_lecture.webm"]
    command = ["ffmpeg", "-v", "error", *source, "-ac", "1", "-ar", str(synthetic_talks.RATE_HZ), "-f", "f32le", "-"]
    return np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, np.float32)


def in_spanish(sentences):
    return [spoken(text, "es") for text in sentences]


def test_an_accent_is_not_taken_for_another_language(tmp_path, accent, transcribe):
    transcript, text = transcribe(write_sound(tmp_path / "accent.m4a", accent))
    assert transcript["language"] == "en"
    assert "weighs 15 kilograms" in text
    assert "demolish buildings" in text


@pytest.mark.slow
@needs_espeak
def test_an_accent_after_spanish_stays_english(tmp_path, accent, transcribe):
    transcript, text = transcribe(write_sound(tmp_path / "both.m4a", in_turn(*in_spanish(SPANISH), accent)))
    for words in ("presupuesto", "weighs 15 kilograms", "kinetic energy", "demolish buildings"):
        assert words in text
    assert max(Counter(sentence["text"] for sentence in transcript["sentences"]).values()) == 1


@needs_espeak
def test_a_change_of_language_is_followed_there_and_back(tmp_path, transcribe):
    voices = [*map(spoken, ENGLISH), *in_spanish(SPANISH), *map(spoken, synthetic_talks.TOPICS["football"])]
    transcript, text = transcribe(write_sound(tmp_path / "both.m4a", in_turn(*voices)))
    for words in ("warm kitchen", "vamos a hablar", "la empresa", "second half", "next season"):
        assert words in text
    assert [language for language, _ in groupby(sentence["language"] for sentence in transcript["sentences"])] == [
        "en",
        "es",
        "en",
    ]


@needs_espeak
def test_a_stated_language_is_used_and_cached_apart(tmp_path, transcribe):
    path = write_sound(tmp_path / "spanish.m4a", in_turn(*in_spanish(SPANISH[1:3])))
    assert [transcribe(path, language=code)[0]["language"] for code in (None, "pt", None)] == ["es", "pt", "es"]


@needs_espeak
def test_a_loop_is_dropped(tmp_path, transcribe):
    """Whisper loops on Mandarin that it is told is English."""
    transcript, text = transcribe(
        write_sound(tmp_path / "loop.m4a", spoken(synthetic_talks.MANDARIN, "cmn-latn-pinyin")), language="en"
    )
    words = text.split()
    assert max(Counter(zip(words, words[1:], words[2:], words[3:], strict=False)).values(), default=0) <= 2
    assert transcript["language"] == "en" or transcript["unclear_s"]


@needs_espeak
def test_a_sentence_that_is_really_repeated_is_kept(tmp_path, transcribe):
    _, text = transcribe(write_sound(tmp_path / "again.m4a", in_turn(*[spoken(ENGLISH[1])] * 4)))
    assert text.count("warm kitchen") == 4


@pytest.mark.slow
@needs_espeak
@pytest.mark.parametrize("foreign_first", [True, False])
@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("fr", "Bonjour à tous et bienvenue. Aujourd'hui nous parlons de la cuisine française. Merci beaucoup."),
        ("it", "Buongiorno a tutti. Oggi parliamo del bilancio del prossimo anno. Grazie mille."),
    ],
    ids=["fr", "it"],
)
def test_speech_beside_a_change_is_in_its_own_language_or_unclear(
    tmp_path, accent, transcribe, language, text, foreign_first
):
    foreign, english = spoken(text, language), accent[: 12 * synthetic_talks.RATE_HZ]
    voices = [foreign, english] if foreign_first else [english, foreign]
    transcript, said = transcribe(write_sound(tmp_path / "both.m4a", np.concatenate(voices)))
    assert "15 kilograms" in said
    own = [sentence for sentence in transcript["sentences"] if sentence["language"] == language]
    covered_s = [*transcript["unclear_s"], *((sentence["start_s"], sentence["end_s"]) for sentence in own)]
    loud_s = np.flatnonzero(np.abs(foreign) > 0.1)[::100] / synthetic_talks.RATE_HZ + (0 if foreign_first else 12)
    assert np.mean([any(start_s <= at_s <= end_s for start_s, end_s in covered_s) for at_s in loud_s]) > 0.9
