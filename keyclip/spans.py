"""Stretches of time."""

from collections.abc import Iterable

from keyclip.media.video_info import Span


def joined_spans(ascending_s: Iterable[Span], longest_gap_s: float) -> list[Span]:
    joined: list[Span] = []
    for start_s, end_s in ascending_s:
        goes_on = joined and start_s - joined[-1][1] <= longest_gap_s
        joined.append((joined.pop()[0] if goes_on else start_s, end_s))
    return joined
