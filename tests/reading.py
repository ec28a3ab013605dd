"""Short ways for tests to use the video reader."""

import io

import numpy as np

from keyclip.settings import Settings
from keyclip.video.frames import FrameReader
from keyclip.video.packets import VideoFile
from keyclip.video.probe import probe


class Reading:
    def __init__(self, path, **settings):
        self.file, pcm = VideoFile(lambda: path.open("rb"), Settings(**settings)), io.BytesIO()
        self.video = probe(self.file, pcm)
        self.sound = np.frombuffer(pcm.getvalue(), np.int16)

    def pictures(self, *times_s):
        return list(FrameReader(self.file, self.video, threads=2).pictures(times_s))

    def samples(self, start_s=0, end_s=None, size=(320, 180)):
        return list(FrameReader(self.file, self.video).samples(start_s, end_s or self.video.seconds, size))
