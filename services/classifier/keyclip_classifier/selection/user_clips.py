"""Checks the clips that the user chose against their videos."""

from collections.abc import Sequence

from keyclip.errors import KeyclipError
from keyclip.options import ClipEdit
from keyclip.schemas.summary import clock
from keyclip_classifier.selection.clip_spans import ClipSpan

# Times taken from a player overrun the end by a little.
_END_SLACK_S = 2


def checked_span(clip: ClipEdit, number: int, durations_s: Sequence[float]) -> ClipSpan:
    """`number` counts from 1, as the user does."""
    if clip.video >= len(durations_s):
        detail = f"Clip {number} is of video {clip.video}, but videos count from 0 to {len(durations_s) - 1}."
        raise KeyclipError("invalid_option", detail)
    duration_s = durations_s[clip.video]
    span = ClipSpan(clip.video, round(clip.start_s, 3), round(min(clip.end_s, duration_s), 3))
    if clip.end_s > duration_s + _END_SLACK_S or span.length_s <= 0:
        detail = f"Clip {number} ends at {clock(clip.end_s)}, but its video lasts {clock(duration_s)}."
        raise KeyclipError("invalid_option", detail)
    return span
