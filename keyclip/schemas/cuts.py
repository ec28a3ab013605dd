"""Cuts that are sought sample by sample, in a stretch that `auto` sampling passed over."""

from typing import NamedTuple

from pydantic import BaseModel

from keyclip.media.video_info import Span


class CutSearch(NamedTuple):
    video: int
    span_s: Span


class ExactCuts(BaseModel):
    span_s: Span
    cuts_s: list[Span]
    """For each cut in it, the last sample before and the first after."""
    swings_s: list[Span]
    """The stretches in which the camera moves fast."""
