"""A query under the events preset."""

import numpy as np

from keyclip.options import Options
from keyclip.schemas.match import Match
from keyclip_classifier.input_video import InputVideo
from keyclip_classifier.summary_builder import build_summary
from tests.support.scored_videos import scored


def test_events_that_match_come_in_time_order_and_their_padding_matches_nothing():
    foreground = np.zeros(60)
    foreground[10:15] = foreground[30:35] = foreground[50:55] = 20
    video = scored(60, fixed_camera=np.ones(60, bool), foreground=foreground)
    matches = [
        Match(kind="seen", video=0, start_s=start_s, end_s=start_s + 2, score=score, text="")
        for start_s, score in ((12, 0.6), (35, 0.8), (52, 0.9))
    ]
    summary = build_summary([InputVideo("yard.mp4", "", video, None)], Options(query="a fox", preset="events"), matches)
    assert [(clip.start_s, clip.end_s) for clip in summary.clips] == [(8, 17), (48, 57)]
