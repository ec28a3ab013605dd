"""Has a pretrained model write two captions of each picture, which are checked against it and each other."""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

from PIL import Image

from keyclip.arrays import Floats
from keyclip_captioner.caption_check import checked_caption
from keyclip_captioner.picture_evidence import Evidence

PROMPTS = (
    "Provide a one-sentence caption for the provided image.",
    "Describe only what is clearly visible, in ten words or fewer.",
)
"""The first gives fuller sentences. The second makes other mistakes, and so shows up the first's."""
ANSWER_START = "A"
"""An answer that has to start so skips "The image depicts". Converted models hold both of these as tokens."""


@runtime_checkable
class PromptedCaptioner(Protocol):
    def encode(self, pictures: Sequence[Image.Image]) -> Floats:
        """The costly part of a caption, which every prompt and width can share."""

    def write(self, encoded: Floats, beam_width: int) -> list[list[str]]:
        """For each picture, its answer to each prompt."""


def checked_captions(
    captioner: PromptedCaptioner,
    pictures: Sequence[Image.Image],
    evidence: Sequence[Evidence],
    beam_widths: Iterable[int],
) -> dict[int, list[str]]:
    """A caption per picture for each width."""
    encoded = captioner.encode(pictures)
    return {
        width: list(map(checked_caption, captioner.write(encoded, width), evidence, strict=True))
        for width in set(beam_widths)
    }
