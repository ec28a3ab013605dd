"""Chooses the words that Whisper is told to expect: the user's, and the rare ones on a video's slides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from keyclip.media.video_info import Span
from keyclip.schemas.on_screen_text import TextFrame
from keyclip.word_rarity import rarity, stem, words_of

_ADDRESS = re.compile(r"\S*(://|@|www\.)\S*")


@dataclass(frozen=True)
class VocabularyTuning:
    """Which of the slides' words are taken.

    Attributes:
        least_rarity: Whisper spells commoner words without help.
        least_letters: Shorter ones are mostly variables and misread marks.
        most_slide_words: For one segment. A long list makes Whisper less careful with all other words.
        nearby_s: Slides further than this from the segment are not its subject.
    """

    least_rarity: float = 0.85
    least_letters: int = 4
    most_slide_words: int = 20
    nearby_s: float = 600


TUNING = VocabularyTuning()


def expected_words(
    vocabulary: str | None, frames: Sequence[TextFrame], span_s: Span, language: str | None
) -> list[str]:
    """The user's first, and then those of the slides that are shown closest to this stretch."""

    def distance_s(frame: TextFrame) -> float:
        return max(frame.start_s - span_s[1], span_s[0] - frame.end_s, 0)

    own = [term.strip() for term in re.split("[,;\u3001\uff0c]", vocabulary or "") if term.strip()]
    known, rare = {stem(word) for term in own for word in words_of(term)}, dict[str, str]()
    for frame in sorted((frame for frame in frames if distance_s(frame) <= TUNING.nearby_s), key=distance_s):
        for word in words_of(_ADDRESS.sub(" ", frame.text)):
            is_word = len(word) >= TUNING.least_letters and word.replace("-", "").isalpha()
            if is_word and stem(word) not in known and rarity(word, language) >= TUNING.least_rarity:
                rare.setdefault(stem(word), word)
    return [*own, *list(rare.values())[: TUNING.most_slide_words]]
