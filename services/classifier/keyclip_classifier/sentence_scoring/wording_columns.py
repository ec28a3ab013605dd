"""How an English sentence is put: whether it plans, decides, hedges or tells a story. Other languages give zeros."""

import re

import numpy as np

from keyclip.arrays import Floats
from keyclip_classifier.recording import Recording

_WORDS = {
    "we": "we|our|us",
    "you": "you(?! know)",
    "i": "i(?! mean| think)",
    "intent": "should|needs?|have to|must|want|going to|gonna|will|'ll",
    "possibility": "could|would|maybe|might|think",
    "hesitation": "u[hm]",
    "number": r"\d+|two|three|four|five|six|seven|eight|nine|ten|twenty|thirty|fifty|hundred|point|percent",
    "hedge": "like|you know|i mean|just|kind of|sort of",
    "condition": "if|when|because|cause",
    "past": "was|were|had|did",
    "negation": r"\w+n't|not|no",
}
_PATTERNS = {name: re.compile(rf"\b(?:{words})\b") for name, words in _WORDS.items()}
_CONCLUDES = re.compile(r"(?:\w+,? ){0,2}so\b")
# Added to a sentence's words, so that one word in a short sentence does not count for too much.
_PRIOR_WORDS = 5


def wording_columns(recording: Recording) -> dict[str, Floats]:
    texts = [
        text.lower().replace("\u2019", "'") if language in (None, "en") else ""
        for text, language in zip(recording.texts, recording.languages, strict=True)
    ]
    word_counts = np.array([len(text.split()) for text in texts]) + _PRIOR_WORDS
    columns: dict[str, Floats] = {
        f"says_{name}": np.array([len(pattern.findall(text)) for text in texts]) / word_counts
        for name, pattern in _PATTERNS.items()
    }
    return columns | {"concludes": np.array([bool(_CONCLUDES.match(text)) for text in texts], float)}
