"""Sound is found again at the sample at which it was first read."""

import io

import numpy as np
import pytest

from keyclip.media.audio_reader import AudioReader
from keyclip.media.audio_to_pcm import ANALYSED
from keyclip.media.demuxer import VideoFile
from keyclip.media.probe import probe
from keyclip.settings import Settings
from tests.support.synthetic_talks import write_sound
from tests.support.synthetic_videos import RATE_HZ, hiss


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.aac", "aac")])
def test_a_file_without_an_index_is_sought_to_the_sample(tmp_path, name, codec):
    path, pcm = write_sound(tmp_path / name, hiss(50, 0.2), codec), io.BytesIO()
    file = VideoFile(lambda: path.open("rb"), Settings())
    video = probe(file, pcm, allow_audio_only=True)
    with AudioReader(file, video, ANALYSED) as reader:
        sought = np.concatenate(list(reader.blocks(45, RATE_HZ)))[:, 0]
    assert len(video.landmarks) == 2
    assert np.corrcoef(sought, np.frombuffer(pcm.getvalue(), np.int16)[45 * RATE_HZ :][:RATE_HZ])[0, 1] > 0.8
