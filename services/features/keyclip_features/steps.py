"""The feature worker's steps: probe a video, measure each of its chunks, join those, and seek cuts in a stretch."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import BinaryIO, Self

import cv2
import numpy as np

from keyclip.arrays import Arrays, load_arrays, pack_arrays
from keyclip.media.deadline import OpenVideo
from keyclip.media.frame_reader import FrameReader
from keyclip.media.probe import probe as probe_video
from keyclip.media.samples import SAMPLES_PER_S
from keyclip.media.video_info import Span, VideoInfo
from keyclip.models.image_encoder import ImageEncoder
from keyclip.options import Options, Sampling
from keyclip.schemas.cuts import ExactCuts
from keyclip.schemas.features import Features
from keyclip.settings import usable_cores
from keyclip.storage.blobs import Writable
from keyclip_features.audio import measure_audio
from keyclip_features.camera_path import CameraPath
from keyclip_features.chunk_join import join_chunks
from keyclip_features.cut_detection import find_cuts
from keyclip_features.objects import Detector
from keyclip_features.read_ahead import read_ahead
from keyclip_features.sample_pairs import Pairs
from keyclip_features.slides.builds import find_builds
from keyclip_features.slides.stills import Stills
from keyclip_features.sparse_sampling import is_worth_skipping, sparse_samples
from keyclip_features.visual_features import VisionModels, measure_picture, working_size


@dataclass(frozen=True)
class DecodingTuning:
    """When a chunk is decoded on more than one core.

    Attributes:
        dominant_chunk_share: A chunk that is more of its video than this leaves the other processes too little to do.
        read_ahead_s: Enough to keep the decoder busy through a run of the detector.
        read_ahead_from_s: A shorter chunk has little to gain from that.
    """

    dominant_chunk_share: float = 0.6
    read_ahead_s: int = 5
    read_ahead_from_s: int = 20


TUNING = DecodingTuning()
_CONTEXT_S = 0.6

cv2.setNumThreads(1)  # There is a process per core already.


@dataclass(frozen=True)
class Chunk:
    """What is measured of a stretch of a video."""

    arrays: Arrays

    def to_bytes(self) -> bytes:
        return pack_arrays(self.arrays)

    @classmethod
    def from_file(cls, file: BinaryIO) -> Self:
        return cls(load_arrays(file))


def probe(open_video: OpenVideo, *, options: Options, audio: Writable) -> VideoInfo:
    """A file with audio only is described too. Whether that will do is the job's to say."""
    with open_video() as file:
        return probe_video(file, audio, allow_audio_only=True, audio_track=options.audio_track)


def measure(
    open_video: OpenVideo,
    video: VideoInfo,
    pcm: BinaryIO,
    *,
    item: int,
    options: Options,
    scorer_sampling: Sampling,
    detector: Detector,
    image_encoder: ImageEncoder,
    embedder: ImageEncoder,
) -> tuple[Chunk, Stills]:
    seconds = video.chunk(item)
    # With no keyframe to split at, threads are the only way to use the other cores.
    threads = usable_cores() if len(seconds) > TUNING.dominant_chunk_share * video.duration_s else 1
    ahead_s = TUNING.read_ahead_s if threads > 1 and len(seconds) >= TUNING.read_ahead_from_s else 0
    sampling: Sampling = (
        "auto" if options.sampling == scorer_sampling == "auto" and is_worth_skipping(video) else "full"
    )
    sound, size = measure_audio(pcm, video.audio, seconds), working_size(video)
    with open_video() as file:
        reader = FrameReader(file, video, threads)
        samples = (
            sparse_samples(reader, video, seconds, size, sound["frame_energy"])
            if sampling == "auto"
            else reader.samples(seconds.start, seconds.stop, size)
        )
        with read_ahead(samples, ahead_s * SAMPLES_PER_S) as ready:
            models = VisionModels(detector, image_encoder, embedder)
            picture, stills = measure_picture(ready, seconds, models, sampling, reader.keep_alive)
    return Chunk(picture | sound | {"damaged_s": np.array(reader.damaged_s).reshape(-1, 2)}), stills


def join(
    video: VideoInfo,
    chunks: Mapping[int, Chunk],
    chunk_stills: Mapping[int, Stills],
    *,
    detector: Detector,
    embedder: ImageEncoder,
) -> tuple[Features, list[float], Stills, list[int]]:
    """Also gives the quiet places at which the audio, if there is any, is split, and the stills to read."""
    features = join_chunks((chunk.arrays for chunk in chunks.values()), video, embedder.name, detector.names)
    stills = find_builds(chunk_stills, video.duration_s)
    speech_starts_s = features.video.speech_starts_s if video.audio else []
    return features, speech_starts_s, stills, [still.time_ms for still in stills.stills]


def find_exact_cuts(open_video: OpenVideo, video: VideoInfo, *, item: Span) -> ExactCuts:
    """The samples on either side are there to compare with."""
    start_s, end_s = item
    with open_video() as file:
        # The reader adds the sample before its start, so this begins at the keyframe and not in the GOP before.
        samples = FrameReader(file, video).samples(start_s + 1 / SAMPLES_PER_S, end_s + _CONTEXT_S, working_size(video))
        pairs = Pairs.of(samples)
    cuts = find_cuts(pairs, shot_start_s=-math.inf if start_s else 0)
    cuts_s, swings_s = (
        [span_s for span_s in spans_s.tolist() if span_s[0] < end_s]
        for spans_s in (pairs.times_s[cuts], CameraPath(pairs, cuts).swings_s)
    )
    return ExactCuts(span_s=item, cuts_s=cuts_s, swings_s=swings_s)
