"""Finds what must be heard after a sentence for it to make sense: a question's answer, or the rest of a list."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats, Ints
from keyclip.schemas.transcript import split_words
from keyclip.transcripts import discourse_cues as cues


@dataclass(frozen=True)
class ContinuationTuning:
    """Content is the sum of the rarities of a text's words.

    Attributes:
        least_answer_content: "Yeah" and "Sorry?" answer nothing.
        item_gap_s: The next item of a list comes within this time.
        full_answer_content: A search hit that asks, or only names a thing, goes on until this much more is said.
        answer_gap_s: It waits this long for that to begin, as the audience's answer is often not heard.
        follow_gap_s: From then on, it ends at a longer pause.
        most_added_s: It takes in no sentence that starts later than this after its own.
        naming_words: A sentence of this many words, or fewer, only names a thing.
    """

    least_answer_content: float = 0.3
    item_gap_s: float = 45
    full_answer_content: float = 3
    answer_gap_s: float = 40
    follow_gap_s: float = 3
    most_added_s: float = 60
    naming_words: int = 3


TUNING = ContinuationTuning()


def last_needed(texts: Sequence[str], times_s: Floats, content: Floats) -> Ints:
    """For each sentence, the number of the last that it needs, which is mostly its own.

    It is one past the end where the answer never comes. `times_s` has a row of starts and a row of ends.
    """
    (starts_s, ends_s), asks = times_s, cues.has_cue(cues.ASKS, texts)
    needs = np.arange(len(texts)) + cues.has_cue(cues.INTRODUCES, texts)
    answers = np.append(np.flatnonzero(~asks & (content >= TUNING.least_answer_content)), len(texts))
    needs[asks] = answers[np.searchsorted(answers, np.flatnonzero(asks))]

    items = [np.flatnonzero(cues.has_cue(item, texts)) for item in cues.LIST_ITEMS]

    def next_item(after: int, place: int) -> int | None:
        later = items[place][np.searchsorted(items[place], after) :][:1]
        return int(later[0]) if len(later) and starts_s[later[0]] - ends_s[after] <= TUNING.item_gap_s else None

    for number in [*np.flatnonzero(cues.has_cue(cues.ANNOUNCES_LIST, texts)), *items[0]]:
        found = [number]
        while len(found) <= len(items) and (item := next_item(found[-1], len(found) - 1)) is not None:
            found.append(item)
        # A "first" with no "second" is no list.
        if len(found) > 2:
            needs[found] = np.maximum(needs[found], found[-1])
    return needs


def answered_until_s(texts: Sequence[str], times_s: Floats, content: Floats) -> list[float]:
    """For each sentence, when what it leads to has been said: its answer, its list, or an "it is..." that follows."""
    starts_s, ends_s = times_s.tolist()
    needs, asks = last_needed(texts, times_s, content), cues.has_cue(cues.ASKS, texts)
    goes_on = cues.has_cue(cues.REFERS_BACK, texts) | cues.has_cue(cues.COMPLETES_A_SENTENCE, texts)

    def until_s(first: int) -> float:
        only_names = content[first] > 0 and len(split_words(texts[first])) <= TUNING.naming_words
        wanted = TUNING.full_answer_content if asks[first] or only_names else 0
        end_s = heard_s = float(ends_s[first])
        gap_s = TUNING.answer_gap_s if asks[first] else TUNING.follow_gap_s
        for number in range(first + 1, len(texts)):
            is_needed = number <= needs[first] < len(texts)
            is_near = starts_s[number] - heard_s <= (TUNING.answer_gap_s if is_needed else gap_s)
            if not is_near or starts_s[number] - ends_s[first] > TUNING.most_added_s:
                break
            heard_s = max(heard_s, ends_s[number])
            if not content[number] and not asks[first]:
                continue  # Somebody's "mm-hmm".
            if not (is_needed or wanted > 0 or (goes_on[number] and number == first + 1) or heard_s <= end_s):
                break
            if not asks[number] and content[number]:
                end_s, wanted, gap_s = heard_s, wanted - content[number], TUNING.follow_gap_s
        return end_s

    return [until_s(number) if content[number] or asks[number] else ends_s[number] for number in range(len(texts))]
