"""Has a pretrained model write two captions of each picture, which are checked against it and each other."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, runtime_checkable

from PIL import Image

from keyclip_captioner.caption_check import checked_caption
from keyclip_captioner.picture_evidence import Evidence

PROMPTS = (
    "Provide a one-sentence caption for the provided image.",
    "Describe only what is clearly visible, in ten words or fewer.",
)
"""The first gives fuller sentences. The second makes other mistakes, and so shows up the first's."""


@runtime_checkable
class PromptedCaptioner(Protocol):
    def encode(self, pictures: Sequence[Image.Image]) -> list[Any]:
        """The costly part of a caption, which every prompt and width can share."""

    def write(self, encoded: Sequence[Any], prompt: str, beam_width: int) -> list[str]: ...


def checked_captions(
    captioner: PromptedCaptioner,
    pictures: Sequence[Image.Image],
    evidence: Sequence[Evidence],
    beam_widths: Iterable[int],
) -> dict[int, list[str]]:
    """A caption per picture for each width."""
    encoded = captioner.encode(pictures)
    return {width: _captions(captioner, encoded, evidence, width) for width in set(beam_widths)}


def _captions(
    captioner: PromptedCaptioner, encoded: Sequence[Any], evidence: Sequence[Evidence], beam_width: int
) -> list[str]:
    by_picture = zip(*(captioner.write(encoded, prompt, beam_width) for prompt in PROMPTS), strict=True)
    return list(map(checked_caption, by_picture, evidence))
