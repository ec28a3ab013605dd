"""Where chapters start, and what they are called."""

import pytest

from keyclip.schemas.on_screen_text import TextFrame
from keyclip_classifier.key_phrases import key_phrases, title_of
from tests.support.planted_topics import TERMS, on_topic, summary_of


def slide(start_s, end_s, heading, body=""):
    return TextFrame(kind="slide", start_s=start_s, end_s=end_s, time_ms=0, heading=heading, text=f"{heading}\n{body}")


def outline(summary):
    return [(chapter.video, chapter.start_s, chapter.end_s) for chapter in summary.chapters]


def test_chapters_start_with_each_topic_and_are_named_for_it():
    counts = dict(zip(TERMS, (30, 50, 24, 40), strict=True))
    summary = summary_of([text for topic, count in counts.items() for text in on_topic(topic, count)])
    assert outline(summary) == [(0, 0, 150), (0, 150, 400), (0, 400, 520), (0, 520, 720)]
    for chapter, terms in zip(summary.chapters, TERMS.values(), strict=True):
        assert set(chapter.title.lower().split(" and ")) <= set(terms)
        assert 2 <= len(chapter.title.split()) <= 8


def test_a_topic_that_goes_on_in_the_next_file_is_one_chapter():
    first, second = on_topic("volcano", 40) + on_topic("bread", 30), on_topic("bread", 30, 1) + on_topic("bank", 40)
    assert outline(summary_of(first, second)) == [(0, 0, 200), (0, 200, 350), (1, 150, 350)]
    assert outline(summary_of(on_topic("volcano", 30), on_topic("bank", 30))) == [(0, 0, 150), (1, 0, 150)]


def test_a_chapter_starts_with_its_slide_and_takes_its_heading():
    slides = [
        slide(0, 90, "1. Why volcanoes erupt"),
        slide(90, 203.5, "Why volcanoes erupt (cont.)"),
        slide(203.5, 400, "Baking"),
    ]
    summary = summary_of(on_topic("volcano", 40) + on_topic("bread", 40), slides=slides)
    assert outline(summary) == [(0, 0, 203.5), (0, 203.5, 400)]
    assert summary.chapters[0].title == "Why volcanoes erupt"
    assert summary.chapters[1].title in [f"Baking: {term}" for term in TERMS["bread"]]


def test_slides_alone_give_chapters():
    headings = ["Sorting networks", "Hash tables (1/2)", "Hash tables (2/2)", "Graph search"]
    slides = [slide(10 * number, 10 * number + 10, heading) for number, heading in enumerate(headings)]
    chapters = summary_of([], slides=slides).chapters
    assert [(own.start_s, own.title) for own in chapters] == [
        (0, "Sorting networks"),
        (10, "Hash tables"),
        (30, "Graph search"),
    ]


def test_small_talk_before_a_class_is_neither_a_chapter_nor_a_clip():
    chat = ["Oh, hello there.", "Is that your coat?", "No, it is his.", "Sit down, then.", "Nice to see you."] * 6
    summary = summary_of(chat + on_topic("volcano", 40) + on_topic("bank", 40))
    assert outline(summary) == [(0, 0, 350), (0, 350, 550)]
    assert summary.chapters[0].title.startswith("Volcanic eruption")
    assert min(clip.start_s for clip in summary.clips) >= 149


@pytest.mark.parametrize("said", [["Yes."], ["Okay.", "Right, okay."], ["..."], ["Go."] * 200])
def test_speech_that_names_nothing_still_has_a_titled_chapter(said):
    chapters = summary_of(said).chapters
    assert (chapters[0].start_s, chapters[-1].end_s) == (0, 5 * len(said))
    assert all(2 <= len(chapter.title.split()) <= 8 for chapter in chapters)


@pytest.mark.parametrize(
    ("language", "texts", "title"),
    [
        ("en", ["Um, so we can design a hash table.", "The hash tables, you know, are fast things."], "Hash table"),
        (
            "en",
            ["Java is a statically typed language.", "I like a statically typed language."],
            "Statically typed language",
        ),
        ("es", ["El cambio climático es grave.", "Hablamos del cambio climático."], "Cambio climático"),
        ("zh", ["我们讲的是火山爆发。", "这是火山爆发的问题。"], "火山爆发"),
    ],
)
def test_a_title_is_the_phrase_that_is_repeated(language, texts, title):
    assert title_of(key_phrases(texts, language), language) == title
