"""The sound of a reel as the options ask for it: levelled or muted, and with music."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from keyclip.arrays import Floats
from keyclip.clip_timing import Cut
from keyclip.media.video_info import Span
from keyclip.options import Options
from keyclip_renderer import levelling
from keyclip_renderer.clip_sound import OpenVideoByIndex, takes_of, takes_sound
from keyclip_renderer.music.mix import Soundtrack, levels_of, with_music
from keyclip_renderer.sound_filters import amplitude, limited


@dataclass(frozen=True)
class ReelSound:
    options: Options
    open_video: OpenVideoByIndex
    soundtrack: Soundtrack | None
    voiced_s: Callable[[Cut], Sequence[Span]]
    """Where someone speaks in a cut, on its source's timeline."""

    def blocks(self, cuts: Sequence[Cut]) -> Iterator[Floats] | None:
        """None for a reel without sound."""
        if not self.soundtrack and not any(cut.video.audio for cut in cuts if not self.options.mute):
            return None
        takes, is_levelled = takes_of(cuts), self.options.level and not self.options.mute
        gains_db = levelling.levelling_gains_db(takes, self.open_video) if is_levelled else [None] * len(takes)
        blocks: Iterator[Floats] = (
            block * (0 if self.options.mute else amplitude(gain_db or 0))
            for gain_db, own in zip(gains_db, takes_sound(takes, self.open_video), strict=True)
            for block in own
        )
        if not self.soundtrack:
            return limited(blocks) if is_levelled else blocks
        audible = [
            cut for take, gain_db in zip(takes, gains_db, strict=True) if gain_db is not None for cut in take.cuts
        ]
        levels = levels_of(
            float(cuts[-1].reel_span_s[1]),
            [(cut.in_reel_s(start_s), cut.in_reel_s(end_s)) for cut in cuts for start_s, end_s in self.voiced_s(cut)],
            [(float(cut.reel_span_s[0]), float(cut.reel_span_s[1])) for cut in audible],
            levelling.TUNING.target_lufs - self.soundtrack.music.loudness_lufs if self.options.level else 0,
        )
        return limited(with_music(blocks, self.soundtrack, levels))
