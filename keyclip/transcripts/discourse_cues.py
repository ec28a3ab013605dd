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

_HESITATION = r"(?:(?:u[mh]+|erm?|mm+|ah|oh|well|yeah|yes|okay|right|you know|i mean)\b[\s,.]*)*"
COMPLETES_A_SENTENCE = re.compile(
    rf"^{_HESITATION}(?:(?:and|but|just) {_HESITATION})?(?:so that(?!'| (?:is|was|means|would|will)\b)|such that|so as"
    r"|in order|which\b(?![^.]*\?)|whereas|because|'?cause|or|nor|rather than|as well as|as opposed to|otherwise)\b",
    re.IGNORECASE,
)
JOINS_ON = re.compile(
    rf"^{_HESITATION}(?:and|but|also|then|plus|however|therefore|thus|instead|for (?:example|instance)|like"
    r"|on the other hand|in particular|either way|the (?:second|third|fourth|other|latter|former))\b",
    re.IGNORECASE,
)
REFERS_BACK = re.compile(
    rf"^{_HESITATION}(?:(?:so|and|but) {_HESITATION})?(?:it|they|he|she|that|those|these|this (?:is|was|means))\b",
    re.IGNORECASE,
)
ASKS = re.compile(
    r"(?<!\bright)(?<!\bokay)(?<!\bok)(?<!\byeah)(?<!\byou know)(?<!n't it)[?\uff1f\u061f]\W*$", re.IGNORECASE
)
INTRODUCES = re.compile(
    r"^(?:\w+,? ){0,2}here(?:'s| is| are) .{0,40}$|(?::|as follows\.|the following\.)$", re.IGNORECASE
)
ANNOUNCES_LIST = re.compile(
    r"\b(two|three|four|five) (?:\w+ ){0,3}(?:topics|themes|things|reasons|ways|parts|steps|points|kinds|types|options"
    r"|properties|goals|problems|questions|rules|ideas|stages|phases|approaches|issues|areas|categories|factors)\b",
    re.IGNORECASE,
)
_ITEM = r"(?:^(?:\w+,? ){{0,3}}?(?:{0})(?:ly)?\b|\b(?:the|and) (?:{0})(?:ly\b|,| (?:\w+ ){{0,2}}(?:is|was)\b)|\b{1})"
LIST_ITEMS = tuple(
    re.compile(_ITEM.format(ordinal, rf"(?:{other})\b"), re.IGNORECASE)
    for ordinal, other in (
        ("first", "number one|step one|on the one hand"),
        ("second", "number two|step two|on the other hand"),
        ("third|finally|lastly", "number three|step three"),
        ("fourth|finally|lastly", "number four|step four"),
        ("fifth|finally|lastly", "number five|step five"),
    )
)
SIGNPOSTS = re.compile(
    r"\b(?:main (?:\w+ )?(?:topic|theme|point|idea|reason|goal|result|difference|propert)\w*"
    r"|key (?:idea|point|insight)s?"
    r"|(?:most|very) important|crucial|fundamental|remember that|the (?:point|idea|goal) (?:here )?is|rule of thumb"
    r"|in (?:summary|short|conclusion)|to (?:sum up|recap|reiterate|summari[sz]e)|we(?:'ve| have)? (?:decided|agreed)"
    r"|(?:is|are|what's|often|usually) called|we call|known as|defined as|definition|refers to|stands for"
    r"|what (?:does it|do we|do i) mean|difference between)\b",
    re.IGNORECASE,
)


def has_cue(cue: re.Pattern[str], texts: Iterable[str]) -> Mask:
    return np.array([bool(cue.search(text.replace("\u2019", "'"))) for text in texts], bool)
