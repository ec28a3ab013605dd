"""The step that finds a clip's crop, shot by shot."""

import math
from itertools import chain, pairwise

import cv2
import numpy as np

from keyclip.errors import given
from keyclip.media.deadline import OpenVideo
from keyclip.media.frame_reader import FrameReader, Moment
from keyclip.media.samples import SAMPLES_PER_S
from keyclip.media.video_info import Span, VideoInfo
from keyclip.options import Options, aspect_ratio
from keyclip.schemas.segment import FramedShot
from keyclip_features.cut_detection import find_cuts
from keyclip_features.objects import Detector
from keyclip_features.reframing.focus import Crop
from keyclip_features.reframing.subject_tracker import SubjectTracker
from keyclip_features.sample_pairs import MeasuredSample, Pairs
from keyclip_features.visual_features import working_size

# A crop that keeps less of the height would cut people in half, and one that keeps more has no choice to make.
_LEAST_HEIGHT_SHARE = 0.5
_MOST_SHARE = 0.95
_WHOLE: list[FramedShot] = []


def track_subject(
    open_video: OpenVideo, video: VideoInfo, *, item: Span, options: Options, detector: Detector
) -> list[FramedShot]:
    if not video.has_picture or video.projection:
        return _WHOLE
    narrowing = aspect_ratio(given(options.aspect)) * video.height / video.width
    crop = Crop(is_sideways=narrowing < 1, share=min(narrowing, 1 / narrowing))
    if not crop.is_sideways and crop.share < _LEAST_HEIGHT_SHARE:
        return _WHOLE
    if crop.share > _MOST_SHARE:
        return [FramedShot(item[0], [(item[0], 0.5)])]
    with open_video() as file:
        reader, tracker = FrameReader(file, video), SubjectTracker(detector, crop)
        # The reader adds the sample before its start, and leaves out the one that its end falls on.
        samples = reader.samples(item[0] + 1 / SAMPLES_PER_S, item[1] + 1 / SAMPLES_PER_S, working_size(video))
        rows, latest = [], None
        for sample, following in pairwise(chain(samples, [None])):
            latest = MeasuredSample(given(sample), latest)
            tracker.add(latest, is_last=following is None)
            rows.append(latest.pair)
            reader.keep_alive()
        if not rows:
            return _WHOLE
        pairs = Pairs(np.array(rows))
        cuts = find_cuts(pairs, shot_start_s=-math.inf).tolist()
        starts_s = [item[0], *(_first_frame_s(reader, video, pairs.times_s[cut].tolist()) for cut in cuts)]
    shots = [range(start, end) for start, end in pairwise([0, *cuts, len(rows)])]
    return [FramedShot(start_s, _path(tracker, shot)) for start_s, shot in zip(starts_s, shots, strict=True)]


def _path(tracker: SubjectTracker, shot: range) -> list[tuple[float, float]]:
    """A hold needs only its two ends."""
    if (centres := tracker.centres(shot)) is None:
        return []
    centres = centres.round(4)
    is_kept = (np.diff(centres, prepend=np.inf) != 0) | (np.diff(centres, append=np.inf) != 0)
    times_s = np.round(tracker.times_s[shot.start : shot.stop], 3)
    return list(zip(times_s[is_kept].tolist(), centres[is_kept].tolist(), strict=True))


def _first_frame_s(reader: FrameReader, video: VideoInfo, cut_s: list[float]) -> float:
    """Of the new shot. The crop must jump on that very frame, which lies somewhere between two samples."""
    count = min(max(round((cut_s[1] - cut_s[0]) * video.frame_rate), 1), 60)
    times_s, size = np.linspace(cut_s[0], cut_s[1], count + 1).tolist(), working_size(video)
    pictures = [display.rgb(frame, size) for frame, display in reader.frames([[Moment(at_s) for at_s in times_s]])]
    changes = [cv2.norm(before, after, cv2.NORM_L1) for before, after in pairwise(pictures)]
    return math.floor(float(times_s[int(np.argmax(changes)) + 1]) * 1000) / 1000
