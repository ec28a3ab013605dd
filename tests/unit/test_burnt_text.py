"""Words that are drawn into the picture: when they show, where, and that they stay text in any script."""

from itertools import pairwise

import numpy as np
import pytest

from keyclip.burnt_text import burnt_texts
from keyclip.media.display import planes
from keyclip.schemas.segment import BurntText, Segment
from keyclip.schemas.summary import Clip
from keyclip.schemas.transcript import Sentence, Transcript, spread
from keyclip_renderer.burnt_subtitles import with_subtitles
from keyclip_renderer.frame_fitting import black

CANVAS = (360, 640)


def clip_of(**fields):
    return Clip(start_s=10, end_s=20, score=0, reason="", keyframe=None, **fields)


def ink_by_frame(*texts, frames=1):
    segment = Segment(clip_s=(0, 9), first_frame_s=0, frames=(0, frames), rate=30, canvas=CANVAS, texts=texts)
    return [planes(frame)[0] > 128 for frame in with_subtitles([black(CANVAS)] * frames, segment)]


def ink_of(*lines):
    return ink_by_frame(BurntText(0, 1, list(lines)))[0]


def width_px(ink):
    return np.ptp(np.flatnonzero(ink.any(axis=0)))


def test_speech_shows_a_few_words_at_a_time_and_not_in_a_pause():
    text = "Static typing means that the compiler knows the type of each variable before the program runs"
    said = text.split()
    words = [*spread([f" {word}" for word in said[:9]], 10, 13), *spread([f" {word}" for word in said[9:]], 15, 18)]
    transcript = Transcript(source="a.vtt", sentences=[Sentence(start_s=10, end_s=18, text=text, words=words)])
    texts = burnt_texts(clip_of(speech="said"), transcript, with_title=False)
    shown = [" ".join(text.lines).split() for text in texts]
    assert [word for own in shown for word in own] == said
    assert max(map(len, shown)) <= 6
    firsts = np.cumsum([0, *map(len, shown[:-1])])
    assert [text.start_s for text in texts] == pytest.approx([words[first].start_s for first in firsts], abs=1e-3)
    assert all(before.end_s <= after.start_s for before, after in pairwise(texts))
    assert not any(text.start_s < 14.9 and text.end_s > 13.2 for text in texts)


def test_the_users_caption_is_drawn_and_a_machines_never():
    assert burnt_texts(clip_of(caption="A dog."), None, with_title=True) == []
    assert burnt_texts(clip_of(caption="Rex!", own_caption=True), None, with_title=False) == [(10, 20, ["Rex!"], False)]


def test_a_text_shows_on_its_frames_alone_even_where_one_frame_is_held():
    inks = ink_by_frame(BurntText(0.1, 0.2, ["one"]), BurntText(0.3, 0.4, ["another"]), frames=14)
    assert [number for number, ink in enumerate(inks) if ink.any()] == [3, 4, 5, 9, 10, 11]
    assert np.array_equal(inks[9], ink_of("another"))


def test_full_lines_keep_clear_of_what_apps_cover():
    rows, columns = np.nonzero(ink_of("Most of Hamburg an", "今日は会社の発展計"))
    assert 0.6 < rows.min() / CANVAS[1] < rows.max() / CANVAS[1] < 0.76
    assert 0.12 < columns.min() / CANVAS[0] < columns.max() / CANVAS[0] < 0.88


@pytest.mark.parametrize("markup", [r"{\an8\fs200}", r"\N", r"\n\h", "{note}", r"\{", "}{", "\\", "'\"<b>%{pts}:,"])
def test_markup_stays_text(markup):
    ink, plain = ink_of(f"a{markup}b"), ink_of("ab")
    assert width_px(ink) > width_px(plain) + 5 * len(markup)
    assert np.abs(np.flatnonzero(ink.any(axis=1)) - np.flatnonzero(plain.any(axis=1)).mean()).max() < 20


@pytest.mark.parametrize("letters", ["日本", "ねこ", "한국", "这们", "عب", "Жя", "אב", "กข", "कख", "♞☂"])
def test_each_script_has_its_own_letters(letters):
    first, second = map(ink_of, letters)
    assert first.any()
    assert not np.array_equal(first, second)


def test_arabic_joins_and_runs_from_the_right():
    assert width_px(ink_of("ببببب")) < 0.7 * width_px(ink_of("ب\u200c" * 5))
    ink = ink_of("سسسس |")
    columns = np.flatnonzero(ink.any(axis=0))
    assert ink.sum(axis=0).argmax() < columns.min() + 6
