"""Phrases with which English speakers say how their talk is built. In other languages they find nothing."""

import re
from collections.abc import Iterable

import numpy as np

from keyclip.arrays import Mask

_INTENDS = (
    "let's|let us|let me|we'll|we will|i'll|i will|(?:i'm|we're|i am|we are) (?:going to|gonna)|i want to|i'd like to"
    "|shall we"
)
OPENS_TOPIC = re.compile(
    rf"\b(?:(?:{_INTENDS}) (?:\w+ ){{0,4}}(?:talk|look|start|begin|discuss|turn|go through|go over|present|switch|hear)"
    r"|mov(?:e|ing) on|go on to|(?:turn|come|get|go) (?:now )?(?:on )?to the|brings (?:us|me) to"
    r"|next (?:up|topic|thing|item|point|part|section|step|one|is|we)"
    r"|(?:first|second|third|last|final|another|other) (?:topic|item|part|section)|welcome|agenda|presentation)\b",
    re.IGNORECASE,
)
CLOSES_TOPIC = re.compile(
    r"\b(?:thank you|thanks|any (?:\w+ )?questions|that's (?:about )?(?:it|all)|anything else|to sum up|in summary)\b",
    re.IGNORECASE,
)
STARTS_AFRESH = re.compile(r"^(?:okay|ok|alright|all right|right|now)\b", re.IGNORECASE)


def has_cue(cue: re.Pattern[str], texts: Iterable[str]) -> Mask:
    return np.array([bool(cue.search(text.replace("\u2019", "'"))) for text in texts], bool)
