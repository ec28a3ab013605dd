"""The step that finds a clip's crop, shot by shot."""

import math
from itertools import chain, pairwise

import cv2
import numpy as np

from keyclip.arrays import Floats
from keyclip.clip_timing import playable_rate
from keyclip.errors import given
from keyclip.media.deadline import OpenVideo
from keyclip.media.frame_reader import FrameReader, Moment
from keyclip.media.samples import SAMPLES_PER_S
from keyclip.media.video_info import Span, VideoInfo
from keyclip.options import Options, aspect_ratio
from keyclip.schemas.previews import CropPreview, CropSearch
from keyclip.schemas.segment import FramedShot
from keyclip.settings import usable_cores
from keyclip_features.cut_detection import find_cuts
from keyclip_features.objects import Detector
from keyclip_features.reframing.focus import Crop
from keyclip_features.reframing.subject_tracker import SubjectTracker
from keyclip_features.sample_pairs import MeasuredSample, Pairs
from keyclip_features.visual_features import working_size

# A crop that keeps less of the height would cut people in half, and one that keeps more has no choice to make.
_LEAST_HEIGHT_SHARE = 0.5
_MOST_SHARE = 0.95
# At a cut, one frame changes this many times as much as any near it.
_CUT_RATIO = 1.8
_MOST_FRAMES_COMPARED = 30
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
        reader, tracker = FrameReader(file, video, usable_cores()), SubjectTracker(detector, crop)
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
        likely = find_cuts(pairs, shot_start_s=-math.inf).tolist()
        starts_s = {0: item[0]} | {cut: at_s for cut in likely if (at_s := _cut_s(reader, video, pairs.times_s[cut]))}
    shots = [range(start, end) for start, end in pairwise([*starts_s, len(rows)])]
    return [FramedShot(starts_s[shot.start], _path(tracker, shot)) for shot in shots]


def preview_crop(open_video: OpenVideo, video: VideoInfo, wanted: CropSearch, *, detector: Detector) -> bytes:
    span_s, options = (wanted.start_s, wanted.end_s), Options(aspect=wanted.aspect)
    shots = track_subject(open_video, video, item=span_s, options=options, detector=detector)
    return CropPreview.of(shots).model_dump_json().encode()


def _path(tracker: SubjectTracker, shot: range) -> list[tuple[float, float]]:
    """A hold needs only its two ends."""
    if (centres := tracker.centres(shot)) is None:
        return []
    centres = centres.round(4)
    is_kept = (np.diff(centres, prepend=np.inf) != 0) | (np.diff(centres, append=np.inf) != 0)
    times_s = np.round(tracker.times_s[shot.start : shot.stop], 3)
    return list(zip(times_s[is_kept].tolist(), centres[is_kept].tolist(), strict=True))


def _cut_s(reader: FrameReader, video: VideoInfo, between_s: Floats) -> float | None:
    """The crop must jump on the new shot's very first frame. None for a swing, which changes every frame alike."""
    frame_s, size = float(1 / playable_rate(video.frame_rate)), working_size(video)
    first, last = (round(at_s / frame_s) for at_s in between_s.tolist())
    numbers = range(max(first - 1, last - _MOST_FRAMES_COMPARED, 0), last + 2)
    moments = [Moment((number + 0.5) * frame_s) for number in numbers]
    pictures = [display.rgb(frame, size) for frame, display in reader.frames([moments])]
    changes = np.array([cv2.norm(before, after, cv2.NORM_L1) for before, after in pairwise(pictures)])
    if changes.max() <= _CUT_RATIO * np.delete(changes, changes.argmax()).max(initial=0):
        return None
    return round(numbers[int(changes.argmax()) + 1] * frame_s, 3)
