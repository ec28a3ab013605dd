"""Joins the stills in which a slide is built up, and picks those that are worth reading."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from keyclip.arrays import Ints, Mask
from keyclip.schemas.features import GRID
from keyclip_features.slides.cells import MIDDLE, widened
from keyclip_features.slides.ink import Ink, Look
from keyclip_features.slides.stills import Change, Still, Stills


@dataclass(frozen=True)
class BuildTuning:
    """Sizes are in pixels of a picture with the area of 320 x 180.

    Attributes:
        inset_share: Cells that keep moving for this share of the stills' time show a webcam.
        inset_least_s: They also move for this long.
        inset_rim_share: Cells beside them that move for this share of that are of the webcam too.
        largest_inset_share: Of the picture.
        filmed_share: A photograph of which more cells move, insets aside, is a camera's view.
        filmed_middle_share: So is a plain picture in which more of the middle moves.
        least_photo_s: A camera's view can also hold still for less than this.
        longest_change_s: A shorter gap between two slides belongs to the first.
        least_ink_px: A picture with less is blank.
        noise_px: So much ink can go unnoticed.
        stroke_px: But not if as much as this goes and comes in one place, as when a digit changes.
        pointer_px: One patch of ink up to this wide and high may go, if nothing takes its place.
        deck_share: A video is a deck of slides if they are on the screen for this share of it.
        long_slide_s: It also is if it has `long_slides` that stay for this long, and fill `long_slides_share` of it.
        title_card_within_s: In any other video, print that starts by then is a title card.
        most_title_cards: How many of them are read.
    """

    inset_share: float = 0.04
    inset_least_s: int = 2
    inset_rim_share: float = 0.3
    largest_inset_share: float = 0.3
    filmed_share: float = 0.04
    filmed_middle_share: float = 0.25
    least_photo_s: float = 4
    longest_change_s: float = 3
    least_ink_px: int = 30
    noise_px: int = 6
    stroke_px: int = 2
    pointer_px: int = 24
    deck_share: float = 0.5
    long_slide_s: float = 8
    long_slides: int = 3
    long_slides_share: float = 0.1
    title_card_within_s: float = 30
    most_title_cards: int = 3


TUNING = BuildTuning()


def find_builds(chunks: Mapping[int, Stills], duration_s: float) -> Stills:
    """A still for each slide or title card, at its fullest. One slide may have several, which its text will tell."""
    sustained_s, still_s, has_print = np.zeros(GRID, int), 0.0, False
    for chunk in chunks.values():
        sustained_s += chunk.sustained_s
        still_s += sum(still.end_s - still.start_s for still in chunk.stills)
        has_print = has_print or any(still.look == Look.PRINT for still in chunk.stills)
    if not has_print:
        return Stills([], sustained_s)
    insets = _insets(sustained_s, still_s)
    stills = (still for still in _in_turn(chunks.values()) if not _is_filmed(still, insets))
    builds = list(_builds(replace(still, unsettled=still.unsettled | insets) for still in stills))
    for build, following_s in zip(builds, [*(build.start_s for build in builds[1:]), duration_s], strict=False):
        # The seconds of a change belong to no still, or to both.
        build.end_s = following_s if following_s - build.end_s < TUNING.longest_change_s else build.end_s
    if is_deck(builds, duration_s):
        return Stills(builds, sustained_s)
    cards = [build for build in builds if build.look == Look.PRINT and build.start_s < TUNING.title_card_within_s]
    return Stills(cards[: TUNING.most_title_cards], sustained_s)


def is_deck(builds: list[Still], duration_s: float) -> bool:
    printed_s = [build.end_s - build.start_s for build in builds if build.look == Look.PRINT]
    drawn_s = sum(build.end_s - build.start_s for build in builds if build.look == Look.DRAWING)
    long_s = [shown_s for shown_s in printed_s if shown_s >= TUNING.long_slide_s]
    return sum(printed_s) + min(drawn_s, sum(printed_s)) >= TUNING.deck_share * duration_s or (
        len(long_s) >= TUNING.long_slides and sum(long_s) >= TUNING.long_slides_share * duration_s
    )


def _in_turn(chunks: Iterable[Stills]) -> Iterator[Still]:
    """A still with which a chunk opens began at the largest change around that moment."""
    closing = Change()
    for chunk in chunks:
        change = max(closing, chunk.edge_changes[0])
        for index, still in enumerate(chunk.stills):
            is_at_change = index == 0 and still.start_s > 0 and change.cells and abs(still.start_s - change.time_s) <= 1
            yield replace(still, start_s=change.time_s) if is_at_change else still
        closing = chunk.edge_changes[1]


def _insets(sustained_s: Ints, still_s: float) -> Mask:
    """A box around each, since a speaker also moves where they seldom do."""
    least_s = max(TUNING.inset_share * still_s, TUNING.inset_least_s)
    patches = cv2.connectedComponentsWithStats((sustained_s >= least_s * TUNING.inset_rim_share).view(np.uint8))[2]
    insets = np.zeros(GRID, bool)
    for left, top, width, height, _ in patches[1:]:
        box = np.zeros(GRID, bool)
        box[top : top + height, left : left + width] = True
        if sustained_s[box].max() >= least_s and box[MIDDLE].mean() < 0.5 and box.mean() <= TUNING.largest_inset_share:
            insets |= box
    return widened(insets)


def _is_filmed(still: Still, insets: Mask) -> bool:
    """Such as a cut-away to the speaker."""
    if still.look == Look.PHOTO:
        is_brief = still.end_s - still.start_s < TUNING.least_photo_s
        return is_brief or bool((still.unsettled & ~insets).mean() > TUNING.filmed_share)
    return still.look == Look.DRAWING and bool(still.unsettled[MIDDLE].mean() > TUNING.filmed_middle_share)


def _builds(stills: Iterable[Still]) -> Iterator[Still]:
    build: Still | None = None
    fullest: Ink | None = None
    for still in stills:
        ink = Ink(still.grey, still.unsettled)
        if build and fullest and not _loses_ink(fullest, ink):
            both = fullest.counted & ink.counted
            if ink.lost_in(fullest).sum() > TUNING.noise_px or ink.counted.sum() > both.sum() == fullest.counted.sum():
                build, fullest = replace(still, start_s=build.start_s, look=max(build.look, still.look)), ink
            build.end_s = still.end_s
        elif ink.mask.sum() >= TUNING.least_ink_px:
            if build:
                yield build
            build, fullest = still, ink
    if build:
        yield build


def _loses_ink(before: Ink, after: Ink) -> bool:
    lost = before.lost_in(after)
    if lost.sum() < TUNING.stroke_px:
        return False
    patches = cv2.connectedComponentsWithStats(cv2.dilate(lost.view(np.uint8), np.ones((5, 5), np.uint8)))[2][1:]
    left, top, width, height, _ = patches[patches[:, cv2.CC_STAT_AREA].argmax()]
    patch = (slice(top, top + height), slice(left, left + width))
    if after.lost_in(before)[patch].sum() >= TUNING.stroke_px:
        return True
    pointer_px = lost[patch].sum() if max(width, height) <= TUNING.pointer_px else 0
    return bool(lost.sum() - pointer_px > TUNING.noise_px)
