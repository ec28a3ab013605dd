"""Has a pretrained model write captions, and write again where the picture does not support the first."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, runtime_checkable

from PIL import Image

from keyclip_captioner.caption_check import Candidate, choose_caption, trim_caption
from keyclip_captioner.picture_evidence import Evidence

PROMPTS = (
    "Provide a one-sentence caption for the provided image.",
    "Describe only what is clearly visible, in ten words or fewer.",
)
"""The first gives fuller sentences. The second makes other mistakes, and so often mends the first's."""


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
    candidates: list[list[Candidate]] = [[] for _ in encoded]
    for prompt in PROMPTS:
        if pending := [index for index, own in enumerate(candidates) if not any(each.is_good for each in own)]:
            written = captioner.write([encoded[index] for index in pending], prompt, beam_width)
            for index, caption in zip(pending, written, strict=True):
                candidates[index].append(trim_caption(caption, evidence[index]))
    return list(map(choose_caption, candidates, evidence))
