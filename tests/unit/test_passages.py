"""Clips of speech stand alone, and cover every chapter."""

from itertools import pairwise

import numpy as np
import pytest

from keyclip.schemas.transcript import Sentence
from tests.support.planted_topics import TERMS, on_topic, summary_of

RICH = "The basalt crater, the sulphur vent and the magma chamber feed each volcanic eruption"
FILLER = ["We can go on for a bit.", "There is some more to see.", "People have said as much."]


def clip_with(words, planted, **options):
    """The planted sentences lie among ones that say little."""
    summary = summary_of(FILLER * 5 + planted + FILLER * 5, **{"duration": 60} | options)
    (speech,) = [clip.speech for clip in summary.clips if words in clip.speech]
    return speech


def test_the_rest_of_a_sentence_comes_with_its_beginning():
    assert "We dig a hole. So that the basalt" in clip_with("basalt", ["We dig a hole.", f"So that t{RICH[1:]}."])


def test_a_question_comes_with_its_answer():
    assert "eruption? Hmm. It is the gas." in clip_with("basalt", [f"Why do t{RICH[1:]}?", "Hmm.", "It is the gas."])


def test_a_list_is_kept_to_its_last_item():
    items = [f"First, t{RICH[1:]}.", "We see it a lot.", "The second is water.", "Finally, there is time."]
    assert " ".join(items) in clip_with("basalt", ["There are three main reasons.", *items])


def test_every_chapter_has_a_clip_and_most_clips_last_ten_seconds():
    summary = summary_of([text for topic in TERMS for text in on_topic(topic, 20 if topic == "bank" else 70)])
    lengths_s = [clip.end_s - clip.start_s for clip in summary.clips]
    assert len(summary.chapters) >= 4
    assert all(any(own.start_s <= clip.start_s + 1 < own.end_s for clip in summary.clips) for own in summary.chapters)
    assert np.median(lengths_s) >= 10
    assert sum(lengths_s) == pytest.approx(0.15 * 1150, rel=0.1)


@pytest.mark.parametrize("options", [{}, {"duration": "100%"}, {"max_clip": 12}, {"min_clip": 20}], ids=str)
def test_speakers_who_overlap_are_not_cut_off(options):
    said = []
    for number, text in enumerate(on_topic("volcano", 60)):
        start_s = 10 * (number // 2) + 4 * (number % 2)
        said.append(Sentence(start_s=start_s, end_s=start_s + 5.5, text=text))
        said.append(Sentence(start_s=start_s + 1, end_s=start_s + 1.5, text="Mm-hmm."))
    clips = summary_of(said, **options).clips
    edges_s = [at_s for clip in clips for at_s in (clip.start_s, clip.end_s)]
    assert all(earlier <= later for earlier, later in pairwise(edges_s))
    assert not [at_s for at_s in edges_s for own in said if own.start_s < at_s < own.end_s]
    assert np.diff(edges_s)[::2].sum() == pytest.approx(300 if "duration" in options else 45, rel=0.12)


def test_seconds_score_by_how_much_their_sentence_matters():
    summary = summary_of(FILLER * 8 + on_topic("volcano", 8) + FILLER * 8)
    scores = np.array(summary.videos[0].scores)
    assert np.median(scores[120:160]) > 0.4 > np.delete(scores, slice(119, 161)).max()
