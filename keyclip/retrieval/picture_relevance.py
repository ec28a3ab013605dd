"""How well a stretch of picture fits a query."""

from collections.abc import Sequence

import numpy as np

from keyclip.arrays import Floats
from keyclip.retrieval.entries import Entry
from keyclip.retrieval.query import Query


def picture_margins(query: Query, entries: Sequence[Entry]) -> Floats:
    """Zero at the threshold for a match, and about one for a clear one."""
    cosines = np.array([entry.vector for entry in entries], np.float32) @ query.image_vector
    margins: Floats = (cosines - 0.09) / 0.03 if query.text else (cosines - 0.7) / 0.15
    return margins
