"""Recognises the readings that drones and dashboard cameras save as subtitles."""

import re
from collections.abc import Sequence
from itertools import pairwise

from keyclip.transcripts.cues import Cue

_JUDGED_CUES = 200
_LEAST_CUES = 2
_NUMERIC_SHARE = 0.35
"""Of the tokens. Even a mathematics lecture has far fewer with a digit."""
_SAME_FORM_SHARE = 0.5
"""Of the cues, those that differ from the one before in their numbers alone."""


def is_telemetry(cues: Sequence[Cue]) -> bool:
    texts = [re.sub("<[^<>]*>", " ", cue.text) for cue in cues[:_JUDGED_CUES]]
    tokens = [token for text in texts for token in re.findall(r"[\w.]*\w", text)]
    numeric = sum(any(map(str.isdigit, token)) for token in tokens)
    forms = [re.sub(r"[-+\d\s]+", "", text) for text in texts]
    repeated = sum(form == before for before, form in pairwise(forms))
    is_repetitive = len(texts) < _LEAST_CUES or repeated >= _SAME_FORM_SHARE * (len(texts) - 1)
    return is_repetitive and numeric > _NUMERIC_SHARE * len(tokens)
