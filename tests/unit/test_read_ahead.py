"""Reading ahead in a thread is bounded, and keeps the order of items and errors."""

import pytest

from keyclip_features.read_ahead import read_ahead


def test_reading_ahead_is_bounded_and_ends_with_its_block():
    samples = iter(range(100))
    with read_ahead(samples, 5) as ready:
        assert [next(ready), next(ready)] == [0, 1]
    assert 2 <= next(samples) <= 7


def test_an_error_in_reading_ahead_comes_in_its_turn():
    with read_ahead((6 // number for number in (3, 2, 0)), 5) as ready:
        assert [next(ready), next(ready)] == [2, 3]
        with pytest.raises(ZeroDivisionError):
            next(ready)
