"""A talk's synopsis, title and keywords, in its own words and those of its slides."""

import heapq
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from keyclip.arrays import unit_rows
from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.summary import Chapter
from keyclip.word_rarity import words_of
from keyclip_classifier.key_phrases import KeyPhrase, capitalised, key_phrases, title_of
from keyclip_classifier.notes.statements import Statement, Statements
from keyclip_classifier.recording import Recording

_STATES_ITS_PURPOSE = re.compile(
    r"\b(?:(?:this|today's) (?:lecture|talk|episode|video|meeting|session|segment|lesson|class|tutorial|presentation)"
    r"|today)\b.*\b(?:explain|talk|cover|discuss|look|show|learn|focus|about|introduc|present|topic|decid)"
    r"|\b(?:purpose|aim|goal|agenda) (?:of|for) (?:this|today)|\bmain topics\b"
    r"|\b(?:here|this one|going|gonna)(?: to)? (?:discuss|talk about|decide)\b",
    re.IGNORECASE,
)
_NAMES_ITS_SUBJECT = re.compile(
    r"\b(?:lecture|talk(?:ing)?|episode|video|meeting|session|lesson|tutorial|presentation) (?:is )?(?:on|about) (.+)",
    re.IGNORECASE,
)
_NAMES_NO_SUBJECT = re.compile(
    r"(?:today's |table of )?(?:agenda|outline|contents|overview|announcements|recap|welcome(?: back)?)\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class OverviewTuning:
    """What an overview holds.

    Attributes:
        sentences: The least and the most statements of a synopsis.
        long_talk_sentences: A talk with fewer gets the least.
        most_words: It has the most only if they are this short together.
        third_share: And only if the last of them is worth this share of the best.
        least_topics: With so many chapters, the synopsis also names them.
        most_topics: Of more, it names the longest.
        opening_share: A talk states its purpose within this share of its sentences.
        purpose_factor: For the worth of a statement that does.
        title_within_s: A slide or card that first shows later is not the talk's title.
        title_words: The least and the most.
        heading_weight: What a slide's heading counts for keywords. A sentence counts up to 1.
        slide_weight: The same for each other line.
        keywords: The most.
    """

    sentences: tuple[int, int] = (2, 3)
    long_talk_sentences: int = 40
    most_words: int = 95
    third_share: float = 0.7
    least_topics: int = 4
    most_topics: int = 8
    opening_share: float = 0.25
    purpose_factor: float = 3
    title_within_s: float = 60
    title_words: tuple[int, int] = (2, 14)
    heading_weight: float = 2
    slide_weight: float = 0.5
    keywords: int = 8


TUNING = OverviewTuning()


def synopsis_of(recording: Recording, statements: Statements, own: slice) -> list[Statement]:
    """From each third, the statement that is most like the whole, or that states the talk's purpose."""
    if not (offered := statements.all[own]):
        return []
    embeddings = recording.embeddings[own]
    likeness = (embeddings @ unit_rows(np.array([statement.worth for statement in offered]) @ embeddings)).clip(0)
    weighted = [
        statement._replace(worth=statement.worth * float(like) ** 2 * _purpose_factor(statement, number / len(offered)))
        for number, (statement, like) in enumerate(zip(offered, likeness, strict=True))
    ]
    least, most = TUNING.sentences
    edges = [round(len(weighted) * part / most) for part in range(most + 1)]
    finalists = [best for start, end in pairwise(edges) for best in statements.best(weighted[start:end], 1)]
    usual = max(statement.worth * float(like) ** 2 for statement, like in zip(offered, likeness, strict=True))
    finalists = sorted(finalists, key=lambda statement: -statement.worth)
    finalists[least:] = [statement for statement in finalists[least:] if statement.worth >= TUNING.third_share * usual]
    finalists.sort(key=lambda statement: statement.sentences.start)
    for count in range(most if len(offered) >= TUNING.long_talk_sentences else least, 1, -1):
        chosen = statements.best(finalists, count, least_share=0)
        is_short = count == least or _word_count(chosen) <= TUNING.most_words
        if is_short and sum(len(statement.sentences) for statement in chosen) <= most:
            return chosen
    return statements.best(finalists, 1)


def topics_sentence(chapters: Sequence[Chapter], language: str | None) -> str:
    """A few quotations cannot stand for a long recording."""
    if len(chapters) < TUNING.least_topics:
        return ""
    longest = heapq.nlargest(TUNING.most_topics, chapters, key=lambda chapter: chapter.end_s - chapter.start_s)
    titles = dict.fromkeys(chapter.title for chapter in chapters if chapter in longest)
    return f"{'Topics: ' if language in (None, 'en') else ''}{'; '.join(titles)}."


def phrases_of(
    recording: Recording, statements: Statements, own: slice, frames: Sequence[TextFrame]
) -> list[KeyPhrase]:
    weighted = list(zip(statements.texts[own], recording.informativeness[own].tolist(), strict=True))
    for frame in frames:
        weighted.append((frame.heading, TUNING.heading_weight))
        weighted += ((line, TUNING.slide_weight) for line in frame.text.splitlines())
    texts, weights = (text for text, _ in weighted), (weight for _, weight in weighted)
    return key_phrases(texts, recording.language, weights, TUNING.keywords)


def shown_title(frames: Sequence[TextFrame]) -> str:
    """The heading of a title card or of the first slide, if it names a subject."""
    least, most = TUNING.title_words
    for frame in [frame for frame in frames if frame.kind == "title_card"] or frames[:1]:
        is_subject = least <= len(words_of(frame.heading)) <= most and not _NAMES_NO_SUBJECT.fullmatch(frame.heading)
        if is_subject and frame.start_s < TUNING.title_within_s:
            return capitalised(frame.heading)
    return ""


def spoken_title(texts: Sequence[str], phrases: Sequence[KeyPhrase], language: str | None) -> str:
    """Of its key phrases. One that the speaker announces as the subject comes first."""
    opening = texts[: math.ceil(TUNING.opening_share * len(texts))]
    subject = next((found[1].casefold() for text in opening if (found := _NAMES_ITS_SUBJECT.search(text))), "")
    return title_of(sorted(phrases, key=lambda phrase: phrase.text.casefold() not in subject), language)


def _purpose_factor(statement: Statement, position: float) -> float:
    states_it = position < TUNING.opening_share and _STATES_ITS_PURPOSE.search(statement.text)
    return TUNING.purpose_factor if states_it else 1


def _word_count(statements: Sequence[Statement]) -> int:
    return sum(len(words_of(statement.text)) for statement in statements)
