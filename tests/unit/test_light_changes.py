"""Changes of light and rain are no events, and whoever comes in during one is found."""

from typing import get_args

import numpy as np
import pytest

from benchmarks.generated_day import Spell, Weather, with_spells
from benchmarks.planted_events import FPS, PlantedEvent, frames
from keyclip.arrays import runs
from keyclip.schemas.features import cell_counts
from keyclip_classifier.selection.events import event_seconds
from keyclip_features.background.foreground import find_background
from keyclip_features.thumbnail_changes import thumbnail_of
from tests.support.scored_videos import scored

VISITOR = PlantedEvent(30, 37, (36, 58), (20, 20, 25), ((150, 170), (330, 190)))


@pytest.fixture(scope="module", params=[[], [VISITOR]], ids=["empty", "visited"])
def yard(request):
    return request.param, [picture for index, picture in enumerate(frames(60, request.param, 5)) if index % FPS == 0]


@pytest.mark.parametrize("kind", get_args(Weather))
def test_only_the_visitor_is_an_event(yard, kind):
    planted, pictures = yard
    lit = with_spells((picture.copy() for picture in pictures), [Spell(kind, 20, 45, (240, 160))], seed=5, fps=1)
    thumbnails = np.array([thumbnail_of(picture) for picture in lit])
    background = find_background(thumbnails, np.ones(60, bool), np.zeros((60, 18, 32), np.uint8))
    video = scored(
        60,
        fixed_camera=background.fixed_camera,
        foreground=background.foreground,
        frame_difference=cell_counts(background.difference_cells),
    )
    assert background.fixed_camera.all()
    assert runs(event_seconds(video)) == [(event.start_s, event.end_s) for event in planted]
