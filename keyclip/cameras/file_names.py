"""Reads what recorders, dashcams and phones put into a file's path: when it starts, and which camera made it."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import PurePosixPath

_GAP = r"[-_.: ]?"
_DATE = rf"(?<!\d)(?P<year>(?:19|20)\d\d){_GAP}(?P<month>\d\d){_GAP}(?P<day>\d\d)"
_TIME = r"(?P<hour>\d\d)[-_.:h ]?(?P<minute>\d\d)[-_.:m ]?(?P<second>\d\d)(?:\.?\d{3})?(?!\d)"
_TWELVE_HOURS = r"(?P<hour>\d\d?)[-.:](?P<minute>\d\d)[-.:](?P<second>\d\d)\s?(?P<half>[AP]M)"
# A minus is a separator, unless it follows GMT or UTC or a time in ISO 8601.
_SIGN = r"(?:\+|(?<=[CT])-|(?<=T\d\d.\d\d.\d\d)-(?=\d\d:?[03]0))"
_OFFSET = rf"(?P<utc>Z(?![A-Za-z])|[ _]?(?:UTC|GMT))?(?P<offset>{_SIGN}\d\d?(?::?\d\d)?(?!\d))?"
_IN_NAME = [
    rf"{_DATE}(?: at |[-_ T])?{_TWELVE_HOURS}",
    rf"{_DATE}(?: at |[-_., T]{{0,3}}){_TIME}{_OFFSET}",
    # Nextbase: 260314_153000_001_FH
    r"^(?P<year>[1-3]\d)(?P<month>\d\d)(?P<day>\d\d)_(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)_\d{3}_",
    # UniFi Protect: Front Door 3-14-2026, 15.30.00 GMT+1
    rf"(?P<month>\d\d?)-(?P<day>\d\d?)-(?P<year>20\d\d), {_TIME}{_OFFSET}",
    # Other long numbers are ids, which would pass for a time too.
    r"(?:^|\d\dM\d\dS_)(?P<unix>1\d{9})(?:\d{3})?$",
]
_IN_FOLDERS = [
    # Frigate: 2026-03-14/15/front/30.00, in UTC.
    rf"{_DATE}/(?P<hour>\d\d)/[^/]+/(?P<minute>\d\d)\.(?P<second>\d\d)(?P<utc>)$",
    # Wyze: 20260314/15/30
    rf"{_DATE}/(?P<hour>\d\d)/(?P<minute>\d\d)$",
    # Dahua: 2026-03-14/001/dav/15/15.30.00-15.31.00[M][0@0][0]
    rf"{_DATE}/(?:[^/]+/){{0,3}}{_TIME}[^/]*$",
    rf"(?<!\d)(?P<year>20\d\d)/(?P<month>\d\d)/(?P<day>\d\d)/{_TIME}[^/]*$",
]
# Pixel phones and Zoom name their files in UTC.
_UTC_PREFIXES = ("PXL_", "GMT")
# This tells when the file was saved from a chat.
_MISLEADING_PREFIXES = ("WhatsApp", "signal-")
_DATE_FOLDER = re.compile(r"(19|20)\d\d[-_.\d]*")
_COUNTERS = re.compile(r"\d{3,}|\[.*\]")


def time_in_name(path: str) -> datetime | None:
    """It has a zone only if the name states one. `path` may have folders, with slashes."""
    whole = PurePosixPath(path)
    if whole.name.startswith(_MISLEADING_PREFIXES):
        return None
    for patterns, text in ((_IN_NAME, whole.stem), (_IN_FOLDERS, str(whole.parent / whole.stem))):
        for match in (match for pattern in patterns for match in re.finditer(pattern, text)):
            with suppress(ValueError):
                at = _time_of(match.groupdict())
                return at.replace(tzinfo=UTC) if whole.name.startswith(_UTC_PREFIXES) and not at.tzinfo else at
    return None


def camera_name(path: str) -> str:
    """The first folder that is no date, or else what the name has besides its time and counters."""
    whole = PurePosixPath(path)
    folders = whole.parent.parts
    # After a date come the hour's and other numbers.
    if folders and _DATE_FOLDER.fullmatch(folders[0]):
        folders = tuple(folder for folder in folders if re.search(r"[^\W\d_]", folder))
    if folders:
        return folders[0]
    rest = whole.stem
    for pattern in _IN_NAME:
        rest = re.sub(pattern, " ", rest)
    return " ".join(re.findall(r"[^\W_]+", _COUNTERS.sub(" ", rest))) if rest != whole.stem else ""


def _time_of(found: dict[str, str | None]) -> datetime:
    if unix_s := found.get("unix"):
        return datetime.fromtimestamp(int(unix_s), UTC)
    names = ("year", "month", "day", "hour", "minute", "second")
    year, month, day, hour, minute, second = (int(found.get(name) or 0) for name in names)
    if half := found.get("half"):
        hour = hour % 12 + 12 * (half == "PM")
    return datetime(year if year > 99 else 2000 + year, month, day, hour, minute, second, tzinfo=_zone_of(found))


def _zone_of(found: dict[str, str | None]) -> timezone | None:
    if offset := found.get("offset"):
        digits = offset[1:].replace(":", "")
        hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
        return timezone(int(f"{offset[0]}1") * timedelta(hours=int(hours), minutes=int(minutes)))
    return None if found.get("utc") is None else UTC
