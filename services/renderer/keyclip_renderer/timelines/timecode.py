"""SMPTE timecode: from a frame's label to its number, and back."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Timebase:
    """A way to count frames."""

    rate: Fraction
    drop_frame: bool = False

    @classmethod
    def of(cls, rate: Fraction, *, prefer_drop_frame: bool) -> Timebase:
        """Only 29.97 and its multiples can drop frames."""
        return cls(rate, prefer_drop_frame and (rate / Fraction(30_000, 1001)).denominator == 1)

    @property
    def nominal_rate(self) -> int:
        return round(self.rate)

    @property
    def _dropped_per_minute(self) -> int:
        """How many labels are skipped as a minute begins, unless it is a tenth one."""
        return self.nominal_rate // 15 if self.drop_frame else 0

    def frame(self, timecode: str, written_at: Fraction) -> int:
        """The number of the frame with this label, whose last field counts frames of the rate `written_at`."""
        hours, minutes, seconds, frames = map(int, re.split("[:;]", timecode))
        minutes += 60 * hours
        frames = math.ceil(frames * self.nominal_rate / math.ceil(written_at))
        dropped = self._dropped_per_minute * (minutes - minutes // 10)
        return (60 * minutes + seconds) * self.nominal_rate + frames - dropped

    def timecode(self, frame: int) -> str:
        """The hours count on past midnight, so that no clip ends before it starts."""
        dropped = self._dropped_per_minute
        short_minute = 60 * self.nominal_rate - dropped
        ten_minutes, rest = divmod(frame, 10 * short_minute + dropped)
        short_minutes = 9 * ten_minutes + max(rest - dropped, 0) // short_minute
        seconds, frames = divmod(frame + dropped * short_minutes, self.nominal_rate)
        separator = ";" if self.drop_frame else ":"
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{separator}{frames:02}"
