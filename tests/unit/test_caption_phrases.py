"""A caption falls into phrases that can be left out."""

import pytest

from keyclip_captioner.caption_phrases import as_sentence, split_phrases


@pytest.mark.parametrize(
    "parted",
    [
        "A man| in a red cap| and glasses| is walking| down a street",
        "A large, curved glass building| with a black and white roof",
        "A tire| is placed on the ground|, possibly a yard",
        'A sign| that says "Keep off, or go in"| on a wall',
        "A woman| holding a cage| in front of a building| with a door",
    ],
)
def test_a_caption_is_cut_only_where_it_could_end(parted):
    assert "|".join(phrase.text for phrase in split_phrases(parted.replace("|", "") + ".")) == parted


def test_guesses_are_asides_and_only_the_subjects_first_verb_is_its_own():
    phrases = split_phrases("A cat is sitting on a mat, with a dog eating a bone, possibly a toy, in the distance.")
    assert [phrase.role for phrase in phrases] == ["subject", "verb", "detail", "detail", "detail", "aside", "aside"]


@pytest.mark.parametrize(
    ("caption", "kept", "sentence"),
    [
        ("A woman, wearing a hat, is reading a book.", [0, 2], "A woman is reading a book."),
        ("A desk with a lamp, a pen, and a cup.", [0, 1, 2], "A desk with a lamp and a pen."),
        ("A man with a beard, holding a cup.", [0, 1, 2], "A man with a beard, holding a cup."),
    ],
)
def test_what_is_left_is_a_sentence(caption, kept, sentence):
    phrases = split_phrases(caption)
    assert as_sentence([phrases[index] for index in kept]) == sentence
