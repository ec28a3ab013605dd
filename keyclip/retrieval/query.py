"""A query, as the vectors that entries are compared with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from keyclip.arrays import Floats

if TYPE_CHECKING:
    from keyclip.models.text_encoder import TextEncoder


class TextEmbedder(Protocol):
    is_multilingual: bool

    def __call__(self, texts: Sequence[str]) -> Floats: ...


@dataclass(frozen=True)
class Query:
    """One by a picture has nothing but its `image_vector`."""

    image_vector: Floats
    """The entries of what is seen that lie nearest to this are the candidates."""
    text: str = ""
    sentence_vector: Floats | None = None
    """Likewise for what is said or written."""
    is_multilingual: bool = False
    """Whether the text embedder knows other languages than English."""


def encode_query(text: str, text_encoder: "TextEncoder", text_embedder: TextEmbedder) -> Query:
    return Query(text_encoder([text])[0], text, text_embedder([text])[0], text_embedder.is_multilingual)
