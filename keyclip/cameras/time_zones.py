"""Time zones by name, and times as a user types them."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import tzlocal

_YEARS = range(1900, 3000)


def zone_name(typed: str | None) -> str | None:
    """As the time zone database spells it."""
    if typed is None:
        return None
    if name := _zone_names().get(typed.strip().lower().replace(" ", "_")):
        return name
    raise ValueError("give a time zone's name, such as Europe/Berlin or UTC")


def local_zone_name() -> str | None:
    """None where this machine's zone is a rule without a name."""
    with suppress(LookupError, ValueError):
        return zone_name(str(tzlocal.get_localzone()))
    return None


def iso_time(typed: object) -> str | None:
    if typed is None:
        return None
    text = str(typed).strip().upper()
    with suppress(ValueError):
        # A date alone would pass for midnight.
        if len(text) > len("2026-03-14") and (at := datetime.fromisoformat(text)).year in _YEARS:
            return at.isoformat()
    raise ValueError("give a date and a time, such as 2026-03-14T15:30:00 or 2026-03-14T15:30:00+01:00")


def later(at: datetime, by_s: float, time_zone: str | None) -> datetime:
    """What the clock then shows, even if summer time begins or ends meanwhile."""
    return (at.astimezone(UTC) + timedelta(seconds=by_s)).astimezone(ZoneInfo(time_zone) if time_zone else at.tzinfo)


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime"}}
