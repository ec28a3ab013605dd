"""How often a vertical crop holds its subject, against a crop that stays in the middle."""

import io
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from harness import measurement
from keyclip.media.demuxer import VideoFile
from keyclip.media.frame_reader import FrameReader
from keyclip.media.probe import probe
from keyclip.media.video_info import Span, VideoInfo
from keyclip.options import Options
from keyclip.settings import Settings
from keyclip_features.objects import Detector
from keyclip_features.reframing.track_step import track_subject
from keyclip_renderer.clip_reader import crop_centre

_CLIP_S = 6
_LABELS = 150
_LEAST_CONFIDENCE, _LEAST_AREA = 0.9, 0.02
# Someone with this share of the largest person's area is as much the subject.
_RIVAL_SHARE = 0.5
# The background, the square's colour and side in pixels, and the seconds in which it crosses.
_CROSSINGS = [
    ("color=gray:s=640x360:r=30", "red", 50, 6),
    ("color=0x203040:s=1280x720:r=25,noise=alls=12:allf=t", "white", 60, 3),
    ("smptebars=s=640x360:r=30", "orange", 80, 12),
    ("mandelbrot=s=640x360:r=30,trim=end_frame=1,loop=-1:1,setpts=N/30/TB", "white", 40, 2),
]

Labels = dict[float, list[float]]
"""By time, the centres of those who count as the subject, the largest first."""


def run(videos: Sequence[Path], scratch: Path) -> None:
    detector = Detector(Settings())
    measurement.print_header("Video", "Frames", "Shown whole", "A subject held", "The largest held", "By a middle crop")
    for path, labels in _crossings(scratch):
        _report(path, labels, detector)
    for path in videos:
        _report(path, _people(path, detector), detector)


def _opened(path: Path) -> tuple[VideoFile, VideoInfo]:
    file = VideoFile(lambda: path.open("rb"), Settings())
    return file, probe(file, io.BytesIO())


def _report(path: Path, labels: Labels, detector: Detector) -> None:
    file, video = _opened(path)
    reach, rows = 9 / 16 * video.height / video.width / 2, []
    for span_s in _clips_s(video):
        if own := {at_s: centres for at_s, centres in labels.items() if span_s[0] <= at_s < span_s[1]}:
            shots = track_subject(
                lambda: nullcontext(file), video, item=span_s, options=Options(aspect="9:16"), detector=detector
            )
            for at_s, centres in own.items():
                crop = crop_centre(shots, at_s)
                held = [crop is None or abs(crop - centre) <= reach for centre in centres]
                rows.append((crop is None, any(held), held[0], abs(0.5 - centres[0]) <= reach))
    measurement.print_row(path.name, len(rows), *(f"{share:.0%}" for share in np.mean(rows, axis=0)))


def _clips_s(video: VideoInfo) -> list[Span]:
    return [(at_s, min(at_s + _CLIP_S, video.duration_s)) for at_s in range(0, video.seconds, _CLIP_S)]


def _crossings(scratch: Path) -> Iterator[tuple[Path, Labels]]:
    for number, (background, colour, side_px, length_s) in enumerate(_CROSSINGS):
        path, place = scratch / f"crossing-in-{length_s}-s.mp4", f"t/{length_s}" if number % 2 else f"(1-t/{length_s})"
        inputs = "-f", "lavfi", "-i", background, "-f", "lavfi", "-i", f"color={colour}:s={side_px}x{side_px}"
        measurement.ffmpeg(
            *inputs, "-filter_complex", f"overlay=(W-w)*{place}:H/2,format=yuv420p", "-t", length_s, path
        )
        edge, times_s = side_px / 2 / _opened(path)[1].width, np.linspace(0, length_s, _LABELS, endpoint=False)
        centres = np.interp(times_s, [0, length_s], [edge, 1 - edge] if number % 2 else [1 - edge, edge])
        yield path, {at_s: [centre] for at_s, centre in zip(times_s.tolist(), centres.tolist(), strict=True)}


def _people(path: Path, detector: Detector) -> Labels:
    """Model-labelled, at even times that have nothing to do with the tracker's."""
    file, video = _opened(path)
    times_s, labels = np.linspace(0, video.duration_s, _LABELS, endpoint=False).tolist(), {}
    for at_s, rgb in zip(times_s, FrameReader(file, video).pictures(times_s), strict=True):
        people = sorted(
            (float(box[2] * box[3]), float(box[0]))
            for index, confidence, box in zip(*detector.network(rgb), strict=True)
            if detector.names[index] == "person" and confidence >= _LEAST_CONFIDENCE and box[2] * box[3] >= _LEAST_AREA
        )[::-1]
        if people:
            labels[at_s] = [centre for area, centre in people if area >= _RIVAL_SHARE * people[0][0]]
    return labels
