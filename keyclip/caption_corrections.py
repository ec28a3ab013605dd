"""The user's own captions. Each belongs to a stretch of a video, and lasts through re-cuts until they change it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence

from pydantic import BaseModel, ConfigDict

from keyclip.options import ClipEdit
from keyclip.schemas.summary import Clip


class Correction(BaseModel):
    model_config = ConfigDict(frozen=True)

    video: int
    start_s: float
    end_s: float
    caption: str


Stretch = Clip | ClipEdit | Correction


class Corrections:
    """Finds the corrections that speak of a clip: those that share half of the shorter of the two."""

    def __init__(self, oldest_first: Sequence[Correction]) -> None:
        self._age = {correction: -place for place, correction in enumerate(oldest_first)}
        self._by_video: dict[int, list[Correction]] = defaultdict(list)
        for correction in sorted(oldest_first, key=_start_s):
            self._by_video[correction.video].append(correction)
        self._longest_s = max(map(_length_s, oldest_first), default=0)

    def of(self, clip: Stretch) -> list[Correction]:
        """The best fit first, and of equal fits the newest."""
        listed = self._by_video[clip.video]
        first, end = (bisect_left(listed, at_s, key=_start_s) for at_s in (clip.start_s - self._longest_s, clip.end_s))
        found = [
            correction
            for correction in listed[first:end]
            if 2 * _shared_s(clip, correction) >= min(_length_s(clip), _length_s(correction))
        ]
        return sorted(found, key=lambda correction: (-_fit(clip, correction), self._age[correction]))

    def caption(self, clip: Stretch) -> str | None:
        return next((correction.caption for correction in self.of(clip)), None)


def corrections_after(edits: Sequence[ClipEdit], before: Sequence[Correction]) -> list[Correction]:
    """Those that hold once the user has sent these clips. A dropped clip keeps its correction for a later cut."""
    known = Corrections(before)
    replaced: set[Correction] = set()
    added = []
    for edit in edits:
        if edit.caption is not None:
            replaced.update(correction for correction in known.of(edit) if correction.caption != edit.caption)
        if caption := known.caption(edit) if edit.caption is None else edit.caption:
            added.append(Correction(video=edit.video, start_s=edit.start_s, end_s=edit.end_s, caption=caption))
    outdated = replaced.union(added)
    return [*(correction for correction in before if correction not in outdated), *dict.fromkeys(added)]


def without_echoes(edits: Iterable[ClipEdit], shown: Iterable[Clip]) -> tuple[ClipEdit, ...]:
    """A result's clip that comes back with the model's caption untouched holds no words of the user's."""
    by_model = {clip.caption for clip in shown if not clip.own_caption}
    return tuple(
        edit.model_copy(update={"caption": None}) if not edit.own_caption and edit.caption in by_model else edit
        for edit in edits
    )


def _start_s(stretch: Stretch) -> float:
    return stretch.start_s


def _length_s(stretch: Stretch) -> float:
    return stretch.end_s - stretch.start_s


def _shared_s(first: Stretch, second: Stretch) -> float:
    return min(first.end_s, second.end_s) - max(first.start_s, second.start_s)


def _fit(clip: Stretch, correction: Correction) -> float:
    """Intersection over union."""
    shared_s = _shared_s(clip, correction)
    return shared_s / (_length_s(clip) + _length_s(correction) - shared_s)
