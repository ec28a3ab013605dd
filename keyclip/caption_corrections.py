"""The user's own captions. Each belongs to a stretch of a video, and lasts through re-cuts until they change it."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence

from pydantic import BaseModel, ConfigDict

from keyclip.options import NO_CAPTION, ClipEdit
from keyclip.schemas.summary import Clip


class Correction(BaseModel):
    model_config = ConfigDict(frozen=True)

    video: int
    start_s: float
    end_s: float
    caption: str
    """`NO_CAPTION` if the user removed it."""


Stretch = Clip | ClipEdit | Correction


class Corrections:
    """Finds the corrections that speak of a clip: those that share half of the shorter of the two."""

    def __init__(self, oldest_first: Sequence[Correction]) -> None:
        self._age = {correction: -place for place, correction in enumerate(oldest_first)}
        self._by_video: dict[int, dict[int, list[Correction]]] = defaultdict(lambda: defaultdict(list))
        """In groups by a bound on their length, so that one long stretch does not widen every search."""
        for correction in sorted(oldest_first, key=_start_s):
            longest_s = 1 << math.ceil(_length_s(correction)).bit_length()
            self._by_video[correction.video][longest_s].append(correction)

    def of(self, clip: Stretch) -> list[Correction]:
        """The best fit first, and of equal fits the newest."""
        nearby: list[Correction] = []
        for longest_s, listed in self._by_video[clip.video].items():
            first, end = (bisect_left(listed, at_s, key=_start_s) for at_s in (clip.start_s - longest_s, clip.end_s))
            nearby += listed[first:end]
        found = [correction for correction in nearby if _is_mostly_shared(clip, correction)]
        return sorted(found, key=lambda correction: (-_fit(clip, correction), self._age[correction]))

    def caption(self, clip: Stretch) -> str | None:
        return next((correction.caption for correction in self.of(clip)), None)

    def apply(self, clip: Clip, edit: ClipEdit | None) -> None:
        """Give the clip what the user wants of its caption: in this cut's edit of it, or else in an earlier one."""
        caption, is_own = (edit.caption, edit.own_caption) if edit else (None, True)
        if caption is None:
            caption, is_own = self.caption(clip), True
        if caption == NO_CAPTION:
            clip.caption_removed = True
        elif caption:
            clip.caption, clip.own_caption = caption, is_own


def corrections_after(edits: Sequence[ClipEdit], before: Sequence[Correction]) -> list[Correction]:
    """Those that hold once the user has sent these clips. A dropped clip keeps its correction for a later cut."""
    known = Corrections(before)
    replaced: set[Correction] = set()
    added = []
    for edit in (edit for edit in edits if edit.own_caption or edit.caption is None):
        if edit.caption not in (None, known.caption(edit)):  # One that comes back unchanged replaces nothing.
            replaced.update(correction for correction in known.of(edit) if correction.caption != edit.caption)
        if caption := known.caption(edit) if edit.caption is None else edit.caption:
            added.append(Correction(video=edit.video, start_s=edit.start_s, end_s=edit.end_s, caption=caption))
    outdated = replaced.union(added)
    return [*(correction for correction in before if correction not in outdated), *dict.fromkeys(added)]


def without_echoes(
    edits: Iterable[ClipEdit], shown: Iterable[Clip], earlier: Iterable[ClipEdit] = ()
) -> tuple[ClipEdit, ...]:
    """For a result's clips that come back still marked as the model's. A changed caption is the user's.

    A trimmed clip keeps the model's caption, though its keyframe may change. So does one that kept it among `earlier`.
    """
    by_model = defaultdict[str, list[Clip]](list)
    for clip in shown:
        if clip.caption and not clip.own_caption:
            by_model[clip.caption].append(clip)
    trimmed_before = {edit for edit in earlier if not edit.own_caption}

    def settled(edit: ClipEdit) -> ClipEdit:
        echoed = by_model.get(edit.caption or "", [])
        same_scene = [clip for clip in echoed if clip.video == edit.video and _is_mostly_shared(clip, edit)]
        if same_scene and (edit in trimmed_before or all(_fit(clip, edit) < 1 for clip in same_scene)):
            return edit
        return edit.model_copy(update={"caption": None if echoed else edit.caption, "own_caption": True})

    return tuple(edit if edit.own_caption or not by_model else settled(edit) for edit in edits)


def _is_mostly_shared(first: Stretch, second: Stretch) -> bool:
    return 2 * _shared_s(first, second) >= min(_length_s(first), _length_s(second))


def _start_s(stretch: Stretch) -> float:
    return stretch.start_s


def _length_s(stretch: Stretch) -> float:
    return stretch.end_s - stretch.start_s


def _shared_s(first: Stretch, second: Stretch) -> float:
    return min(first.end_s, second.end_s) - max(first.start_s, second.start_s)


def _fit(clip: Stretch, correction: Stretch) -> float:
    """Intersection over union."""
    shared_s = _shared_s(clip, correction)
    return shared_s / (_length_s(clip) + _length_s(correction) - shared_s)
