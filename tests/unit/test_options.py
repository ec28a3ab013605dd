"""Options are checked, and a re-cut's changes replace those that they contradict."""

import pytest

from keyclip.errors import KeyclipError
from keyclip.options import Options, parse_options, revise_options


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        ({"duration": "9", "reel": False}, {"max_clips": 2}, {"duration": "9", "reel": False, "max_clips": 2}),
        ({"duration": "9", "query": "a"}, {"query": None}, {"duration": "9"}),
        ({"duration": "9"}, {"preset": "events"}, {"preset": "events"}),
        ({"preset": "events"}, {"duration": 9}, {"duration": "9"}),
        ({"clips": [{"start_s": 0, "end_s": 1}]}, {"query": "a"}, {"query": "a"}),
    ],
)
def test_a_new_way_of_choosing_replaces_the_old(before, changes, after):
    assert revise_options(Options(**before), changes) == Options(**after)


def test_an_unknown_language_is_refused_with_the_known_codes():
    assert [parse_options({"language": typed}).language for typed in ("pt-BR", "EN", None)] == ["pt", "en", None]
    with pytest.raises(KeyclipError, match="one of these codes: af, am"):
        parse_options({"language": "english"})
