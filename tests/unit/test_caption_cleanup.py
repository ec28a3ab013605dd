"""Whatever a model writes becomes one short, complete sentence."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyclip_captioner.caption_cleanup import one_sentence


@pytest.mark.parametrize(
    ("written", "sentence"),
    [
        ("A dog runs. It is brown.", "A dog runs."),
        ("The image depicts a dog on a beach.", "A dog on a beach."),
        ("In this image we can see a bus.", "A bus."),
        ("A slightly low angle, full shot shows rows of panels.", "Rows of panels."),
        ("A black and white photo of a man walking.", "A man walking."),
        ("A tree is in the image.", "A tree is visible."),
        ("A picture frame hangs on a wall.", "A picture frame hangs on a wall."),
        ("A man watches a video showing a dog.", "A man watches a video showing a dog."),
        ("A girl holding picture showing a cat.", "A girl holding picture showing a cat."),
        ("A picture of a dog hangs on a wall.", "A picture of a dog hangs on a wall."),
        ("A photo is in the picture frame.", "A photo is in the picture frame."),
        ("A man in the image wears a hat.", "A man wears a hat."),
        ("A elderly man reads.", "An elderly man reads."),
        ("A sign says 1.6 million.", "A sign says 1.6 million."),
        ('A sign reads "Stop."', 'A sign reads "Stop".'),
        ('A sign says "Keep off the grass, and do not fe', 'A sign says "Keep off the grass, and do not…".'),
        ("A man stands on a hill in front of a large, green", "A man stands on a hill."),
        ("A cat sleeps on a sofa, with a", "A cat sleeps on a sofa."),
    ],
)
def test_what_a_model_wrote_becomes_one_sentence(written, sentence):
    assert one_sentence(written).replace('."', '".') == sentence


@given(
    st.lists(
        st.sampled_from(["a", "dog", "on", "the", "red,", "with", "sits", "and", "table."]), min_size=1, max_size=40
    )
)
def test_no_caption_passes_twenty_words(words):
    sentence = one_sentence(" ".join(["A", "cat", *words]))
    assert 2 <= len(sentence.split()) <= 20
    assert sentence.index(".") == len(sentence) - 1
