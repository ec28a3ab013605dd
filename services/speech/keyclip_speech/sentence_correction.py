"""Puts the user's corrected sentences into a transcript, keeping the times of the words that stay."""

from bisect import insort
from collections.abc import Sequence
from difflib import SequenceMatcher

from keyclip.errors import KeyclipError
from keyclip.schemas.summary import clock
from keyclip.schemas.transcript import Sentence, Transcript, Word, joined, split_words, spread
from keyclip.transcripts.sentence_edits import NO_WORDS, SentenceEdit, overlap, shared_s

_INSIDE_SHARE = 0.5
"""A correction also replaces the same speaker's other sentences that lie within it by this share."""


def corrected(transcript: Transcript, edits: Sequence[SentenceEdit], duration_s: float) -> Transcript:
    """`edits` are the oldest first. One where nothing was heard adds a sentence."""
    sentences = list(transcript.sentences)
    for edit in edits:
        if edit.start_s >= duration_s:
            detail = f"sentences: one starts at {clock(edit.start_s)}, and the video ends at {clock(duration_s)}."
            raise KeyclipError("invalid_option", detail)
        replaced = _replaced(sentences, edit)
        gone = set(map(id, replaced))
        sentences = [sentence for sentence in sentences if id(sentence) not in gone]
        if replacement := _replacement(replaced, edit, transcript.language, duration_s):
            insort(sentences, replacement, key=lambda sentence: sentence.start_s)
    unclear_s = [
        (start_s, end_s)
        for start_s, end_s in transcript.unclear_s
        if not any(edit.start_s - 1 <= start_s and end_s <= edit.end_s + 1 for edit in edits)
    ]
    return transcript.model_copy(update={"sentences": sentences, "unclear_s": unclear_s})


def _replaced(sentences: Sequence[Sentence], edit: SentenceEdit) -> list[Sentence]:
    """A sentence that the correction only grazes stays."""
    touched = [
        sentence
        for sentence in sentences
        if sentence.start_s < edit.end_s
        and sentence.end_s > edit.start_s
        and shared_s(sentence, edit)
        >= _INSIDE_SHARE * min(sentence.end_s - sentence.start_s, edit.end_s - edit.start_s)
    ]
    if not touched:
        return []
    best = max(touched, key=lambda sentence: overlap(sentence, edit) + _likeness(sentence.text, edit.text))
    return [sentence for sentence in touched if sentence.speaker == best.speaker]


def _replacement(
    replaced: Sequence[Sentence], edit: SentenceEdit, language: str | None, duration_s: float
) -> Sentence | None:
    heard = [word for sentence in replaced for word in sentence.timed_words()]
    first, end = _corrected_range(heard, edit)
    texts = [] if edit.text == NO_WORDS else split_words(f" {edit.text}")
    own = _retimed(heard[first:end], texts) if heard else spread(texts, edit.start_s, min(edit.end_s, duration_s))
    if not (words := [*heard[:first], *own, *heard[end:]]):
        return None
    return Sentence(
        start_s=words[0].start_s,
        end_s=max(words[-1].end_s, words[0].start_s + 1e-2),
        text=joined(words),
        language=replaced[0].language if replaced else language,
        speaker=replaced[0].speaker if replaced else None,
        corrected=True,
        words=words,
    )


def _corrected_range(heard: Sequence[Word], edit: SentenceEdit) -> tuple[int, int]:
    """All the words, unless the correction is more like those in its own time, as that of one subtitle is."""
    inside = [
        index for index, word in enumerate(heard) if edit.start_s <= (word.start_s + word.end_s) / 2 <= edit.end_s
    ]
    if inside and _likeness(joined(heard[inside[0] : inside[-1] + 1]), edit.text) > _likeness(joined(heard), edit.text):
        return inside[0], inside[-1] + 1
    if inside and edit.text == NO_WORDS and len(inside) < _INSIDE_SHARE * len(heard):
        return inside[0], inside[-1] + 1
    return 0, len(heard)


def _likeness(first: str, second: str) -> float:
    return 0 if second == NO_WORDS else SequenceMatcher(None, first.casefold(), second.casefold(), False).ratio()


def _retimed(heard: Sequence[Word], texts: list[str]) -> list[Word]:
    """New words share the time of those that they replace, or else that of the word before."""
    words: list[Word] = []
    matcher = SequenceMatcher(None, [word.text.strip() for word in heard], [text.strip() for text in texts], False)
    for change, first, end, new_first, new_end in matcher.get_opcodes():
        new = texts[new_first:new_end]
        if change == "equal":
            words += [word.model_copy(update={"text": text}) for word, text in zip(heard[first:end], new, strict=True)]
        elif change == "replace":
            words += spread(new, heard[first].start_s, heard[end - 1].end_s)
        elif change == "insert" and words:
            before = words.pop()
            words += spread([before.text, *new], before.start_s, before.end_s)
        elif change == "insert":
            words += spread(new, heard[0].start_s, heard[0].start_s)
    return [Word(start_s=round(word.start_s, 3), end_s=round(word.end_s, 3), text=word.text) for word in words]
