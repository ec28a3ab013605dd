"""The step that finds where someone speaks in a clip, so that music can be lowered there without a transcript."""

import numpy as np

from keyclip.media.audio_reader import AudioReader
from keyclip.media.audio_to_pcm import ANALYSED
from keyclip.media.deadline import OpenVideo
from keyclip.media.video_info import Span, VideoInfo
from keyclip_speech.voice_sampling import hear

_HEARD_AT_ONCE_S = 120


def find_voices(open_video: OpenVideo, video: VideoInfo, *, item: Span) -> list[Span]:
    if not video.audio:
        return []
    starts_s = np.arange(*item, _HEARD_AT_ONCE_S).tolist()
    with open_video() as file, AudioReader(file, video, ANALYSED) as reader:
        heard = [hear(reader, (start_s, min(start_s + _HEARD_AT_ONCE_S, item[1]))) for start_s in starts_s]
    return [span_s for stretch in heard for span_s in stretch.voiced_s]
