"""Tells whether the things that a phrase names are also named by another caption, or by the detector."""

import re
from collections.abc import Iterable

from keyclip.word_rarity import rarity, stem
from keyclip_captioner.caption_phrases import Phrase

# These name no thing of their own.
_NO_THING = frozenset(
    """black white gray grey red green blue yellow orange pink purple brown tan silver gold dark bright large small
    long short tall young old colorful fluffy wooden plastic close-up view shot scene piece pair group lot several many
    front top next side person people man woman hand couple crowd shown seen gathered parked visible""".split()  # noqa: SIM905
)
_SAME_THINGS = {
    "bike": "bicycle",
    "cyclist": "bicycle",
    "puppy": "dog",
    "kitten": "cat",
    "road": "street",
    "cityscape": "city",
    "skyline": "city",
    "gymnasium": "gym",
}


class Witnesses:
    def __init__(self, texts: Iterable[str]) -> None:
        self._named = {thing for text in texts for thing in things_named(text)}

    def confirm(self, phrase: Phrase) -> bool:
        """Quoted text is left to the image-text model, which reads."""
        return '"' in phrase.text or things_named(phrase.text) <= self._named


def things_named(text: str) -> set[str]:
    words = (stem(word) for word in re.findall(r"[a-z][a-z-]+", text.lower()) if not word.endswith("ing"))
    return {_SAME_THINGS.get(word, word) for word in words if word not in _NO_THING and rarity(word, "en") > 0.1}
