"""What a summary says of unclear speech."""

import numpy as np
import pytest

from keyclip.options import Options
from keyclip.schemas.transcript import Sentence, Speech, Transcript
from keyclip_classifier.input_video import InputVideo
from keyclip_classifier.summary_builder import build_summary
from tests.support.scored_videos import scored

SENTENCES = [
    Sentence(start_s=1, end_s=4, text="Good morning.", language="en"),
    Sentence(start_s=10, end_s=13, text="Merci beaucoup.", language="fr"),
]


@pytest.mark.parametrize(
    ("sentences", "hint"),
    [
        (SENTENCES, "The language was taken to be `fr`. If that is wrong, state it with the `language` option."),
        (SENTENCES[:1], "The language was taken to be `en`. If that is wrong, state it with the `language` option."),
        ([], "It may help to state its language with the `language` option."),
    ],
    ids=["unsure words", "a gap", "no words"],
)
def test_the_warning_of_unclear_speech_names_the_language(sentences, hint):
    transcript = Transcript(language="en" if sentences else None, sentences=sentences, unclear_s=[(9.5, 13.5)])
    speech = Speech(transcript, np.eye(len(sentences)), np.ones(len(sentences)))
    summary = build_summary([InputVideo("talk.mp4", "a", scored(30), speech)], Options(transcribe=True))
    assert summary.warnings[0].endswith(f"as it was unclear. {hint}")
    stated = build_summary([InputVideo("talk.mp4", "a", scored(30), speech)], Options(transcribe=True, language="en"))
    assert stated.warnings[0].endswith("as it was unclear.")


@pytest.mark.parametrize("audio_tracks", [1, 2])
def test_the_warning_of_no_speech_tells_of_a_track_that_was_not_used(audio_tracks):
    (video := scored(30)).features.video.audio_tracks = audio_tracks
    (warning,) = build_summary([InputVideo("game.mkv", "a", video)], Options(transcribe=True)).warnings
    assert (warning.startswith("No speech was heard."), "`audio_track`" in warning) == (True, audio_tracks == 2)
