"""The load study's requests, its levels of users, its folder and its choice of server."""

from datetime import UTC, datetime, timedelta

import pytest

from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from loadtest.request_plan import RequestPlan
from loadtest.request_results import RequestRow, levels_of, open_plan, read_rows, save_plan, save_rows, unfinished
from loadtest.target_server import target_at


def row(number, users=1, start_s=0, total_s=1, outcome="succeeded"):
    started_at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=start_s)
    facts = {"video_s": 5, "video_mb": 1, "beam_width": 1}
    return RequestRow(number=number, users=users, started_at=started_at, outcome=outcome, total_s=total_s, **facts)


def test_the_paper_profile_draws_the_papers_lengths_and_widths():
    (draws,) = RequestPlan(profile="paper", requests=1000, longest_s=600).levels()
    lengths_s = [draw.video_s for draw in draws]
    assert 30 <= min(lengths_s) < 35
    assert 595 < max(lengths_s) <= 600
    assert sum(lengths_s) / 1000 == pytest.approx(315, abs=15)
    assert [draw.beam_width for draw in draws[:5]] == [1, 3, 5, 10, 1]
    assert RequestPlan(profile="paper", requests=20, longest_s=600).levels() == [draws[:20]]


def test_users_double_until_two_doublings_gain_nothing():
    plan, rows = RequestPlan(profile="concurrent", requests=420, longest_s=15), []
    assert [(draws[0].users, len(draws)) for draws in plan.levels()] == [(2**level, 70) for level in range(6)]
    while draws := unfinished(plan, rows):
        users = draws[0].users  # The server does two jobs a second, and a job takes a second at the least.
        took_s = max(users / 2, 1)
        rows += [row(draw.number, users, index // users * took_s, took_s) for index, draw in enumerate(draws)]
    assert [(level.users, round(level.jobs_per_s)) for level in levels_of(rows)] == [(1, 1), (2, 2), (4, 2), (8, 2)]


def test_throughput_leaves_out_pauses_and_failures():
    (level,) = levels_of([row(1, 2, 0, 2), row(2, 2, 1, 2), row(3, 2, 500, 1, "timeout")])
    assert level.jobs_per_s == 2 / 4


def test_a_folder_goes_on_only_with_the_same_study(tmp_path):
    plan = RequestPlan(profile="short", requests=2, longest_s=15)
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(KeyclipError, match="holds other files"):
        open_plan(tmp_path, plan)
    save_plan(tmp_path, plan)
    assert open_plan(tmp_path, RequestPlan(profile="short", requests=9, longest_s=15)).id == plan.id
    with pytest.raises(KeyclipError, match="with seed 0"):
        open_plan(tmp_path, RequestPlan(profile="short", requests=2, longest_s=15, seed=1))

    save_rows(tmp_path, [row(1)])
    clean = (table := tmp_path / "requests.csv").read_text()
    table.write_text(clean + "\n", "utf-8-sig")
    assert read_rows(tmp_path) == [row(1)]
    table.write_text(clean.replace(",", ";"))
    with pytest.raises(KeyclipError, match="other columns"):
        read_rows(tmp_path)


def test_only_loopback_is_loaded_unasked():
    """Nothing is sent: the address is only read."""
    for address in ("localhost:8000", "http://127.0.0.1:8000/", "http://[::1]:8000"):
        assert target_at(address, Settings(), allow_remote=False).is_local
    with pytest.raises(KeyclipError, match="--allow-remote"):
        target_at("http://localhost.invalid", Settings(), allow_remote=False)
