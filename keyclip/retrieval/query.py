"""A query, as the vectors that entries are compared with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from keyclip.arrays import Floats
from keyclip.retrieval.question_subject import subject_of

if TYPE_CHECKING:
    from keyclip.models.text_encoder import TextEncoder


# Dark and blurred pictures fit any words a little. Taking off what all queries share removes most of that.
_COMMON_SHARE = 0.7


class TextEmbedder(Protocol):
    is_multilingual: bool

    def __call__(self, texts: Sequence[str]) -> Floats: ...


@dataclass(frozen=True)
class Query:
    """One by a picture has nothing but its `image_vector`."""

    image_vector: Floats
    """The entries of what is seen that lie nearest to this are the candidates. It may be shorter than a unit."""
    text: str = ""
    sentence_vector: Floats | None = None
    """Likewise for what is said or written."""
    is_multilingual: bool = False
    """Whether the text embedder knows other languages than English."""
    searched_s: float = math.inf
    """The length of all the videos that it is put to. The more pictures, the likelier that one fits by chance."""
    rival_vectors: Floats | None = None
    """Those of other queries, made as `image_vector` was."""


def encode_query(
    text: str, text_encoder: TextEncoder, text_embedder: TextEmbedder, searched_s: float = math.inf
) -> Query:
    common = _COMMON_SHARE * text_encoder.typical_vectors.mean(axis=0)
    image_vector, rival_vectors = text_encoder([text])[0] - common, text_encoder.typical_vectors - common
    sentence_vector = text_embedder([subject_of(text)])[0]
    return Query(image_vector, text, sentence_vector, text_embedder.is_multilingual, searched_s, rival_vectors)
