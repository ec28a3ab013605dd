"""Which sentence a query finds, and how much of what follows comes with it."""

import numpy as np
import pytest

from keyclip.retrieval.entries import said_entries
from keyclip.retrieval.query import Query
from keyclip.retrieval.question_subject import subject_of
from keyclip.retrieval.ranking import rank_hits
from keyclip.schemas.transcript import Sentence
from tests.support.planted_topics import embedded, on_topic, speech_of


def hits(text, said):
    query = Query(np.zeros(1), text, embedded([subject_of(text)])[0])
    return rank_hits(query, [(0, entry) for entry in said_entries(speech_of(said))])


@pytest.mark.parametrize(
    ("name", "heard", "is_found"),
    [
        ("Verilog", "Veralog", True),
        ("Verilog", "very log", True),
        ("Camelot", "Kamalot", True),
        ("Geigle", "Geigel", True),
        ("Verilog", "a catalog", False),
        ("Haskell", "a hassle", False),
        ("Austria", "Australia", False),
        ("bread", "a break", False),
    ],
)
def test_a_misheard_name_is_forgiven_and_another_word_is_not(name, heard, is_found):
    said = [*on_topic("bank", 4), f"Engineers like {heard} for hardware design.", *on_topic("bank", 4)]
    assert [hit.start_s for hit in hits(name, said)] == ([20] if is_found else [])


def test_a_question_is_found_with_its_answer_after_a_pause():
    times_s = [(0, 3), (30, 31), (32, 40), (41, 45)]
    answer = "The compiler checks each variable's declaration beforehand, unlike Ruby's interpreter."
    texts = ["What is static typing?", "Right.", answer, "Homework is due on Friday."]
    said = [Sentence(start_s=start, end_s=end, text=text) for (start, end), text in zip(times_s, texts, strict=True)]
    assert [(hit.start_s, hit.end_s, hit.text) for hit in hits("static typing", said)] == [(0, 40, " ".join(texts[:3]))]
    assert [(hit.start_s, hit.end_s) for hit in hits("homework", said)] == [(41, 45)]


def test_where_a_subject_is_discussed_comes_before_where_it_is_announced():
    said = [
        "Later comes the volcanic eruption.",
        *on_topic("bank", 150),
        *on_topic("volcano", 20),
        *on_topic("bread", 90),
    ]
    found = hits("What did Ann say about the volcanic eruption?", said)
    assert 755 <= found[0].start_s < 855
    assert 0 in [hit.start_s for hit in found]


@pytest.mark.parametrize(
    ("query", "subject"),
    [
        ("What did the team think of the price?", "the price?"),
        ("Summarize the discussion about batteries.", "batteries."),
        ("What does it mean to be statically typed?", "What does it mean to be statically typed?"),
        ("summarize", "summarize"),
    ],
)
def test_a_question_is_searched_for_by_its_subject(query, subject):
    assert subject_of(query) == subject
