"""Takes the asking out of an English question, and leaves what it asks about. Other queries stay as they are."""

import re

_SPEAKS = "think|say|discuss|talk|feel|mention|suggest|propose|recommend|decide|agree|disagree|conclude|explain"
_ABOUT = r"(?: (?:about|of|on|with|that|to)\b)?"
_NAME = r"(?:the )?(?-i:[A-Z]\w+(?: [A-Z]\w+){0,2})"
_FRAMES = re.compile(
    "|".join(
        (
            r"^(?:please )?(?:summari[sz]e|tell me about|(?:find|show)(?: me)? (?:the part )?(?:where|when|about))\b",
            rf"^(?:what|how|why|when|where) (?:did|does|do) .{{1,40}}? (?:{_SPEAKS})\b{_ABOUT}",
            rf"^(?:what|why|how) (?:did|does|do) (?:the (?:team|group)|{_NAME}) (?=\w+ )",
            r"^what (?:was|is) said about\b",
            r"\b(?:the )?(?:(?:group|team)(?:'s)? )?(?:discussions?|presentations?) (?:about|on|of)\b",
            rf"\b{_NAME}'s (?=opinion|view|idea|attitude|presentation|suggestion|proposal)",
            rf"\b(?:(?:proposed|presented|given|suggested|mentioned|raised) by|according to) {_NAME}",
            r"\bwhen (?:discussing|talking about|presenting)\b",
        )
    ),
    re.IGNORECASE,
)
_SETTING = re.compile(
    r" (?:when (?:discussing|talking|presenting)|(?:in|during) the (?:discussion|presentation))\b.*", re.IGNORECASE
)


def subject_of(query: str) -> str:
    """ "What did Ann say about the budget?" is about "the budget"."""
    subject = " ".join(_FRAMES.sub(" ", query.replace("\u2019", "'")).split())
    return subject if any(map(str.isalnum, subject)) else query


def without_setting(query: str) -> str:
    """Without a closing "when discussing...", which says where to look, and not what for."""
    return _SETTING.sub("", query)
