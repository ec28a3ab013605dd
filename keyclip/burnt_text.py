"""What is drawn into a clip's picture, and when: its speech a few words at a time, the user's caption, its title."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from keyclip.schemas.segment import BurntText
from keyclip.schemas.summary import Clip
from keyclip.schemas.transcript import Sentence, Transcript, Word, joined
from keyclip.transcripts.subtitle_layout import LAYOUT, Layout

_SPEECH = Layout(longest_s=1.8, line_columns=18, punctuation_columns=10)
_CAPTION = replace(_SPEECH, longest_s=math.inf)
_TITLE = replace(LAYOUT, longest_s=math.inf, line_columns=24)
_TITLE_S = 4
# Words stay through a shorter pause, so that they do not flicker, and go at a longer one.
_LONGEST_PAUSE_S = 0.3
_LINGER_S = 0.1
_WHISPER_LEAD_S = 0.1


def burnt_texts(clip: Clip, transcript: Transcript | None, *, with_title: bool) -> list[BurntText]:
    """A machine's caption of the picture is never among them."""
    texts = []
    if clip.speech and transcript:
        sentences = transcript.within(clip.start_s, clip.end_s)
        timed = [own.timed_words() if transcript.source else _on_time(own) for own in sentences]
        said = [text for words in timed for run in _runs(words) for text in _laid_out(run, _SPEECH)]
        texts = _one_at_a_time(said)
    elif clip.own_caption and clip.caption:
        texts = list(_laid_out(_spread(clip.caption, clip.start_s, clip.end_s), _CAPTION))
    if with_title and clip.title:
        end_s = min(clip.start_s + _TITLE_S, clip.end_s)
        texts += (text._replace(is_title=True) for text in _laid_out(_spread(clip.title, clip.start_s, end_s), _TITLE))
    return texts


def _on_time(sentence: Sentence) -> list[Word]:
    """Whisper starts a word as the one before it fades, which is early. After a pause, its start is the voice's."""
    words = list(sentence.timed_words())
    for number, (before, word) in enumerate(pairwise(sentence.timed_words()), 1):
        if word.start_s <= before.end_s:
            words[number] = word.model_copy(
                update={"start_s": min(word.start_s + _WHISPER_LEAD_S, (word.start_s + 3 * word.end_s) / 4)}
            )
    return words


def _spread(text: str, start_s: float, end_s: float) -> list[Word]:
    return Sentence(start_s=start_s, end_s=end_s, text=text).timed_words()


def _runs(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """From one long pause to the next."""
    gaps_s = [after.start_s - before.end_s for before, after in pairwise(words)]
    starts = [index for index, gap_s in enumerate(gaps_s, 1) if gap_s > 2 * _LONGEST_PAUSE_S]
    return (words[start:end] for start, end in pairwise([0, *starts, len(words)]))


def _laid_out(words: Sequence[Word], layout: Layout) -> Iterator[BurntText]:
    for lines in layout.subtitles(words):
        yield BurntText(round(lines[0][0].start_s, 3), round(lines[-1][-1].end_s, 3), list(map(joined, lines)))


def _one_at_a_time(texts: Sequence[BurntText]) -> list[BurntText]:
    """Where people talk at once, the latest words show."""
    ordered = sorted(texts)
    next_starts_s = [*(text.start_s for text in ordered[1:]), math.inf]
    return [
        text._replace(end_s=next_s if next_s - text.end_s <= _LONGEST_PAUSE_S else text.end_s + _LINGER_S)
        for text, next_s in zip(ordered, next_starts_s, strict=False)
    ]
