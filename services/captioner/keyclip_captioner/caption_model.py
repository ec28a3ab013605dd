"""What a pretrained captioner's network does, whichever runtime runs it."""

from collections.abc import Sequence
from typing import Protocol

from pydantic import BaseModel

from keyclip.arrays import Floats, Ints

SETUP_FILE, TOKENS_FILE, VISION_FILE, LANGUAGE_FILE = "setup.json", "tokens.npy", "vision.xml", "language.xml"


class CaptionSetup(BaseModel):
    """All that is needed of the model's processor, which takes seconds to import."""

    side_px: int
    pixel_mean: list[float]
    pixel_deviation: list[float]
    prompts: list[list[int]]
    """The tokens of each, with `image_token` in the places of a picture's."""
    image_token: int
    end_token: int


class CaptionModel(Protocol):
    setup: CaptionSetup

    def encode(self, pixels: Floats) -> Floats:
        """Pictures x tokens x width."""

    def embed(self, tokens: Ints) -> Floats: ...

    def extend(self, rows: Sequence[int] | None, embeddings: Floats, mask: Floats, positions: Ints) -> Floats:
        """Goes on from these rows of the last call, or with None starts anew. Gives the last position's logits.

        `mask` is added to the attention of each new position to every position so far.
        """
