"""Events that cross files, and a day's events in a recap."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyclip.cameras.event_table import event_row, events_csv
from keyclip.cameras.events import EventPart, join_events
from keyclip.cameras.recap_timing import RECAP_RATE, plan_recap
from keyclip.schemas.summary import Clip, Keyframe, SummarisedVideo


def clip(start_s, end_s, **more):
    keyframe = Keyframe(time_s=start_s + 0.25, path=f"{start_s}.jpg")
    return Clip(start_s=start_s, end_s=end_s, score=1, reason="", keyframe=keyframe, **more)


def part(file_start_s, start_s, end_s, camera="gate", **more):
    at = None if file_start_s is None else datetime(2026, 3, 14, tzinfo=UTC) + timedelta(seconds=file_start_s)
    video = SummarisedVideo(name="a.mp4", duration_s=60, width=4, height=3, scores=[], camera=camera, recorded_at=at)
    return EventPart(video, clip(start_s, end_s, **more))


@pytest.mark.parametrize(
    ("parts", "lengths_s"),
    [
        ([(0, 50, 60), (60, 0, 60), (120, 0, 5)], [75]),
        ([(0, 50, 59), (61, 1, 5)], [16]),
        ([(0, 50, 60), (60, 3, 5)], [10, 2]),
        ([(0, 50, 60), (120, 0, 5)], [10, 5]),
        ([(None, 50, 60), (None, 0, 5)], [10, 5]),
        ([(0, 50, 60), (0, 55, 60, "yard"), (60, 0, 3, "yard"), (60, 0, 5)], [15, 8]),
    ],
    ids=["three files", "a brief lull", "a long one", "a missing file", "no clock", "two cameras"],
)
def test_an_event_goes_on_only_in_its_cameras_next_file(parts, lengths_s):
    assert [event.length_s for event in join_events(part(*own) for own in parts)] == lengths_s


def test_a_row_has_the_first_parts_time_the_best_parts_picture_and_no_formula():
    first = part(0, 58, 60, "=gate", objects={"car": 1})
    second = part(60, 0, 9, "=gate", objects={"person": 2}, caption="+1")
    (event,) = join_events([first, second])
    assert events_csv([event_row(event, "1.mp4")]).decode("utf-8-sig").splitlines() == [
        "clock,camera,file,offset_s,length_s,objects,caption,keyframe,clip",
        "2026-03-14T00:00:58+00:00,'=gate,a.mp4,58.0,11.0,a car and 2 people,'+1,0.jpg,1.mp4",
    ]


@given(st.lists(st.lists(st.integers(0, 600), max_size=30, unique=True), min_size=1, max_size=8), st.integers(1, 400))
def test_a_recap_has_its_length_and_every_events_keyframe(edges_by_video, length_s):
    videos = [
        (index, 600, [clip(*span) for span in list(pairwise(sorted(edges)))[::2]])
        for index, edges in enumerate(edges_by_video)
    ]
    stretches = plan_recap(videos, length_s)
    events = [own for own in stretches if own.clip]
    assert len(events) == sum(len(clips) for *_, clips in videos)
    assert all(own.clip.keyframe.time_s in own.moments_s for own in events)
    assert stretches[-1].frames.stop == max(length_s * RECAP_RATE, len(events))
    assert all(before.frames.stop == after.frames.start for before, after in pairwise(stretches))
    assert all(len(own.frames) <= own.length_s * RECAP_RATE + 1 for own in stretches)


def test_events_run_at_real_speed_where_they_fit_and_a_short_video_is_not_slowed():
    stretches = plan_recap([(0, 86_400, [clip(100, 110), clip(50_000, 50_030)])], 120)
    assert [len(own.frames) / RECAP_RATE for own in stretches if own.clip] == [10, 30]
    assert plan_recap([(0, 40, [clip(10, 20)])], 120)[-1].frames.stop == 40 * RECAP_RATE
