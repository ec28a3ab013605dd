"""Short ways for tests to use the video reader."""

import io

import numpy as np

from keyclip.media.audio_reader import AudioReader
from keyclip.media.audio_to_pcm import PcmFormat
from keyclip.media.demuxer import VideoFile
from keyclip.media.frame_reader import FrameReader
from keyclip.media.probe import probe
from keyclip.settings import Settings
from tests.support.synthetic_videos import RATE_HZ


class Reading:
    def __init__(self, path, *, audio_track=None, allow_audio_only=False, **settings):
        self.file, pcm = VideoFile(lambda: path.open("rb"), Settings(**settings)), io.BytesIO()
        self.video = probe(self.file, pcm, allow_audio_only=allow_audio_only, audio_track=audio_track)
        self.sound = np.frombuffer(pcm.getvalue(), np.int16)

    def stereo(self, start_s, seconds):
        """As the reel reads it, but at the tests' rate."""
        with AudioReader(self.file, self.video, PcmFormat(RATE_HZ, 2)) as reader:
            return np.concatenate(list(reader.blocks(start_s, round(seconds * RATE_HZ))))

    def pictures(self, *times_s):
        return list(FrameReader(self.file, self.video, threads=2).pictures(times_s))

    def samples(self, start_s=0, end_s=None, size=(320, 180)):
        return list(FrameReader(self.file, self.video).samples(start_s, end_s or self.video.seconds, size))
