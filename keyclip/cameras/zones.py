"""Zones as users type them: rectangles and polygons, in fractions of the displayed picture."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import batched, combinations

Corner = tuple[float, float]

MOST_ZONES = 100
_MOST_CORNERS = 100
_HOW_TO_GIVE = "give left,top,right,bottom or three or more x,y corners, as fractions from 0 to 1"


def read_zones(given: object) -> tuple[str, ...]:
    """Each as its numbers with commas between. Takes text, numbers or corners, or a list of any of those."""
    if isinstance(given, str) and given.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            given = json.loads(given)
    zones = tuple(map(_checked, _zones_in(given)))
    if len(zones) > MOST_ZONES:
        raise ValueError(f"give at most {MOST_ZONES} zones")
    return zones


def corners_of(zone: str) -> list[Corner]:
    numbers = [float(number) for number in zone.split(",")]
    if len(numbers) == 4:
        left, top, right, bottom = numbers
        return [(left, top), (right, top), (right, bottom), (left, bottom)]
    return [(x, y) for x, y in batched(numbers, 2, strict=True)]


def _zones_in(given: object) -> Iterator[list[object]]:
    if isinstance(given, str):
        for line in given.splitlines():
            groups = re.findall(r"[^\s;()\[\]]+", re.sub(r"\s*,\s*", ",", line))
            yield from _grouped([list(filter(None, group.split(","))) for group in groups])
    elif not isinstance(given, list | tuple):
        raise ValueError(_HOW_TO_GIVE)
    elif all(isinstance(entry, int | float) for entry in given):
        yield from _grouped([list(given)])
    elif all(isinstance(entry, list | tuple) and len(entry) == 2 for entry in given):
        yield from _grouped([list(corner) for corner in given])
    else:
        yield from (zone for entry in given for zone in _zones_in(entry))


def _grouped(groups: list[list[object]]) -> list[list[object]]:
    """Single numbers and corners make one zone together. Longer groups are a zone each."""
    if groups := [group for group in groups if group]:
        return groups if max(map(len, groups)) > 2 else [[number for group in groups for number in group]]
    return []


def _checked(typed: list[object]) -> str:
    try:
        numbers = [float(str(number)) for number in typed]
    except ValueError:
        raise ValueError(_HOW_TO_GIVE) from None
    if len(numbers) < 4 or len(numbers) % 2 or len(numbers) > 2 * _MOST_CORNERS:
        raise ValueError(_HOW_TO_GIVE)
    if not all(0 <= number <= 1 for number in numbers):
        raise ValueError("give fractions from 0 to 1, not pixels: divide by the picture's width and height")
    if len(numbers) == 4 and (numbers[0] >= numbers[2] or numbers[1] >= numbers[3]):
        raise ValueError("a rectangle is left,top,right,bottom, so right must exceed left, and bottom top")
    zone = ",".join(f"{number:g}" for number in numbers)
    (x, y), *others = corners_of(zone)
    if all(abs((a[0] - x) * (b[1] - y) - (a[1] - y) * (b[0] - x)) < 1e-9 for a, b in combinations(others, 2)):
        raise ValueError("the corners lie on one line, and enclose nothing")
    return zone
