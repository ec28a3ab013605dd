"""Fillers go, meaning stays, and Markdown shows text as text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from keyclip.text_cleaning import one_line
from keyclip_classifier.notes.fillers import without_fillers
from keyclip_renderer.exports.notes import as_text


@pytest.mark.parametrize(
    ("said", "language", "written"),
    [
        ("Um, so the, uh, the compiler checks types.", "en", "The compiler checks types."),
        ("Okay, so we we need a a bigger battery, right?", "en", "We need a bigger battery."),
        ("It is, you know, basically a tree.", "en", "It is a tree."),
        ("I mean th the case comes from a from a mould, um.", "en", "The case comes from a mould."),
        ("For audio controls, um, one button will do.", "en", "For audio controls, one button will do."),
        ("W- we took some insp inspiration from it.", "en", "We took some inspiration from it."),
        ("Ähm, er kommt um acht.", "de", "Er kommt um acht."),
        ("Euh, nous nous levons.", "fr", "Nous nous levons."),
    ],
)
def test_fillers_are_removed(said, language, written):
    assert without_fillers(said, language) == written


@pytest.mark.parametrize(
    "said",
    [
        "If you know the type, it looks like a list.",
        "An HMM with n numbers is 5 mm wide.",
        "C plus plus had had one one zero as its code.",
        "So far the car carrier is well built.",
        "What I mean is pre- and post-order, and .NET too.",
        "If it is a tree, tree search will do.",
    ],
)
def test_what_only_looks_like_a_filler_stays(said):
    assert without_fillers(said, "en") == said


_PIECES = [*"*_`[]()<>!#&\\|~-+=.:{}$ 1a", "&amp;", "&#35;", "<script>", "https://a.example", "1. ", "---"]


@given(st.lists(st.sampled_from(_PIECES), min_size=1, max_size=12).map("".join).filter(str.strip))
def test_markdown_shows_text_as_it_is(text):
    for start in ("", "# ", "- ", "> "):
        tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(start + as_text(text))
        (inline,) = (token for token in tokens if token.type == "inline")
        assert [(child.type, child.content) for child in inline.children] == [("text", one_line(text))]
