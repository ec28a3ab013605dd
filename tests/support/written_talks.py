"""A talk on two topics, as a transcript with a speaker's hesitations."""

import pysubs2

OPENING = ["Hello everybody, and welcome to this lecture on volcanoes.", "Um, can you all hear me at the back?"]
VOLCANOES = [
    "So, um, a volcano erupts when hot magma rises through cracks in the crust of the earth.",
    "The, uh, the pressure of dissolved gas decides how violent the eruption of a volcano will be.",
    "Shield volcanoes have runny lava, you know, and so their slopes are wide and gentle.",
    "Geologists watch for small earthquakes and sulphur gas before a volcano begins to erupt.",
    "Volcanic ash can stop aircraft engines, so flights are cancelled after a large eruption.",
    "Okay, yeah.",
]
BREAD = [
    "Now let's move on to baking bread, which needs only flour, water, salt and yeast.",
    "Kneading the dough builds gluten, um, and gluten traps the bubbles that the yeast makes.",
    "A wet dough gives the bread larger holes, and a longer rise gives it more flavour.",
    "The oven needs steam for the first ten minutes, or the crust of the loaf sets too early.",
    "Let the loaf cool for an hour before slicing, since the starch in the bread is still setting.",
    "Any questions so far?",
]
SENTENCE_S = 10


def write_transcript(path, sentences, speaker="Ada"):
    cues = pysubs2.SSAFile()
    for number, text in enumerate(sentences):
        start_ms = 1000 * SENTENCE_S * number
        cues.append(
            pysubs2.SSAEvent(start=start_ms, end=start_ms + 1000 * SENTENCE_S - 800, text=f"<v {speaker}>{text}")
        )
    cues.save(path)
    return path
