"""Makes one complete, short sentence of whatever a model wrote."""

import re

MAX_WORDS = 20

_PICTURE = r"(?:image|picture|photo|photograph|frame|still|scene|video|shot)"
_SHOWS = r"(?:depict|show|feature|capture|contain|display|present)(?:s|ing)"
# Only words that describe a picture may come before it. Any other could be the subject of the sentence.
_KINDS_OF_PICTURE = (
    r"(?:(?:slightly|very|extreme|low|high|eye|level|angle|angled|wide|full|medium|long|close|up|closeup|aerial|top|down"
    r"|overhead|side|view|indoor|outdoor|daytime|nighttime|blurry|blurred|grainy|dark|bright|vibrant|detailed|black|and"
    r"|white|grayscale|monochrome|colou?r|colou?rful|digital|still|video|resolution|quality),?[ -])*"
)
# A picture that hangs somewhere is a thing in the scene.
_NOT_HUNG = r"(?!.*\b(?:hangs|hanging|hung|mounted|framed|is displayed)\b)"
_FILLER = re.compile(
    rf"^(?:in (?:the|this) {_PICTURE},? (?:(?:we|i|you) can see |there (?:is|are) )?"
    rf"|(?:the|this|an?) {_KINDS_OF_PICTURE}{_PICTURE} {_SHOWS} {_NOT_HUNG}"
    rf"|(?:(?:the|this) {_PICTURE} is |this is )(?:of )?"
    rf"|an? {_KINDS_OF_PICTURE}{_PICTURE} of {_NOT_HUNG})",
    re.IGNORECASE,
)
# What may follow "in the picture". Another word would make it a thing, as in "in the picture frame".
_GOES_ON = r"(?=$|,| (?:are|and|with|on|in|at|near|next|\w+s|\w+ing)\b)"
_CLOSING_FILLER = re.compile(
    rf",? (?:in|of) (?:the|this) {_PICTURE}{_GOES_ON}| in the (?:front|top|bottom)(?: half)?$", re.IGNORECASE
)
# A full stop inside a number or after an initial ends nothing.
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\bSt)[.!?]+[\"']?(?=\s|$)|\n")
# A sentence that is cut off is still whole just before one of these.
_OPENS_PHRASE = frozenset(
    """about above across against along among and are around as at behind below beneath beside between but by for from
    in inside into is near next on onto or outside over that through to toward towards under where which while who
    with""".split()  # noqa: SIM905
)
_CANNOT_END = _OPENS_PHRASE | frozenset(
    "a an the of his her its their has have says reads front top one some also".split()  # noqa: SIM905
)


def one_sentence(written: str) -> str:
    first, *rest = _SENTENCE_END.split(written.strip(), maxsplit=1)
    text = " ".join(first.split())
    while (shorter := _FILLER.sub("", text)) != text:
        text = shorter
    text = re.sub(r"\b(is|are)$", r"\1 visible", _CLOSING_FILLER.sub("", text)) if rest else text
    words = text.split()
    if not rest and text.count('"') % 2 and '"' not in words[-1] and len(words) <= MAX_WORDS:
        words = [*words[:-2], f"{words[-2].rstrip(',')}\u2026"]  # Cut off in a quotation, perhaps within a word.
    elif not rest or len(words) > MAX_WORDS:
        words = _last_whole_phrase(words[: MAX_WORDS + 1])
    text = " ".join(words).rstrip(",;:-. ")
    if text.count('"') % 2:
        text += '"'
    text = re.sub(r"^A (?=[aeio](?!u|ne))", "An ", text)
    return f"{text[:1].upper()}{text[1:]}."


def _last_whole_phrase(words: list[str]) -> list[str]:
    breaks = [
        index
        for index in range(3, len(words))
        if (words[index].lower() in _OPENS_PHRASE and words[index - 1].lower() not in _CANNOT_END)
        or words[index - 1].endswith(",")
    ]
    # A comma may only part two adjectives, so it is the last resort.
    phrase_breaks = [index for index in breaks if words[index].lower() in _OPENS_PHRASE]
    kept = words[: max(phrase_breaks or breaks, default=MAX_WORDS)]
    while len(kept) > 2 and kept[-1].lower().rstrip(",") in _CANNOT_END:
        kept.pop()
    return kept
