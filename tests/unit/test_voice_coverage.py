"""Which voice counts as left out by the words."""

import pytest

from keyclip_speech.transcribed_words import TranscribedWord
from keyclip_speech.voice_coverage import missed_voice

VOICED_S = [(0, 3), (7, 10)]


@pytest.mark.parametrize(
    ("words_s", "unclear_s", "missed_s"),
    [
        ([(0, 1), (1.5, 3), (3, 8), (8, 9.6)], [], []),
        ([(0, 7.2), (7.2, 9), (9, 10)], [], [(0, 3)]),
        ([(0, 1), (2, 3), (7, 8.5)], [], [(1, 2), (8.5, 10)]),
        ([(0, 1), (2, 3), (7, 8.5)], [(8, 10)], [(1, 2)]),
        ([(7.5, 9), (9, 10)], [], [(0, 3), (7, 7.5)]),
    ],
    ids=["a word takes in a silence", "a word is stretched over voice", "gaps", "a gap is known", "a skip runs on"],
)
def test_voice_without_a_word_of_its_own_is_missed(words_s, unclear_s, missed_s):
    words = [TranscribedWord(*span_s, " word", "en") for span_s in words_s]
    assert missed_voice(VOICED_S, words, unclear_s) == missed_s
