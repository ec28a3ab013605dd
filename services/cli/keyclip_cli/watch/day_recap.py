"""Writes a camera's recap of one day, from the clips and stills that were kept of its files."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av
from PIL import Image, ImageOps

from keyclip.cameras.recap_timing import RECAP_RATE, Stretch, plan_recap
from keyclip.media.demuxer import VideoFile
from keyclip.media.display import Size
from keyclip.media.interrupts import interrupts_deferred
from keyclip.media.stream_choice import inspect
from keyclip.options import Options
from keyclip.recap_layout import RECAP_SIDES_PX
from keyclip.reel_layout import common_canvas
from keyclip.settings import Settings
from keyclip.storage.output_folder import OutputFolder
from keyclip_cli.watch.ledger import Day, Recording
from keyclip_renderer.frame_fitting import black
from keyclip_renderer.recap_frames import fitted_pictures, with_clock
from keyclip_renderer.reel import Reel, write_reel
from keyclip_renderer.segments import write_segment

RECAP_FILE = "recap.mp4"
_BLOCK_BYTES = 1 << 20


def write_recap(
    day: Day, recordings: Sequence[Recording], options: Options, settings: Settings, output: Path, staging: Path
) -> None:
    """Of the files that start on that day."""
    sizes = [((own.video.width, own.video.height), own.video.duration_s) for own in recordings]
    if (canvas := common_canvas(sizes, RECAP_SIDES_PX)) is None:
        return
    videos = [(index, own.video.duration_s, own.clips) for index, own in enumerate(recordings)]
    stretches = plan_recap(videos, options.budget_s(sum(own.video.duration_s for own in recordings)))
    kept = _KeptPictures(output / day.camera, canvas, settings)

    def frames() -> Iterator[av.VideoFrame]:
        for stretch in stretches:
            for frame in kept.frames(recordings[stretch.video], stretch):
                stop_if_asked()
                yield frame

    with TemporaryDirectory(dir=staging) as scratch, interrupts_deferred() as stop_if_asked:
        segment, recap = Path(scratch, "segment"), Path(scratch, RECAP_FILE)
        with segment.open("wb") as encoded:
            write_segment(encoded, frames(), canvas, RECAP_RATE)
        with recap.open("w+b") as file:
            length, segments = stretches[-1].frames.stop, [lambda: segment.open("rb")]
            write_reel(file, Reel(rate=RECAP_RATE, frames=length, canvas=canvas, segments=segments))
            file.seek(0)
            folder = OutputFolder(output / day.camera / day.name, "recap")
            folder.write([RECAP_FILE], lambda _name: iter(partial(file.read, _BLOCK_BYTES), b""))


class _KeptPictures:
    def __init__(self, camera_folder: Path, canvas: Size, settings: Settings) -> None:
        self._folder, self._canvas, self._settings = camera_folder, canvas, settings
        self._still = lru_cache(1)(self._read_still)

    def frames(self, recording: Recording, stretch: Stretch) -> Iterator[av.VideoFrame]:
        for time_s, picture in self._pictures(recording, stretch):
            yield with_clock(picture, recording.video.clock_at(time_s) or time_s, recording.video.camera)

    def _pictures(self, recording: Recording, stretch: Stretch) -> Iterator[tuple[float, av.VideoFrame]]:
        """Each with its time. Stills stand in for a clip that the user has deleted."""
        moments_s = stretch.moments_s
        path = stretch.clip and self._folder / recording.clip_paths[recording.clips.index(stretch.clip)]
        if path and path.is_file():
            file = VideoFile(lambda: path.open("rb"), self._settings)
            own_s = [at_s - stretch.start_s for at_s in moments_s]
            yield from zip(
                moments_s,
                fitted_pictures(file, inspect(file, allow_audio_only=False), own_s, self._canvas),
                strict=True,
            )
            return
        # One from within an event would show its visitor a second time.
        idle = [
            still
            for still in recording.stills
            if not any(own.start_s <= still[0] < own.end_s for own in recording.clips)
        ]
        for at_s in moments_s:
            _, name = min(idle or recording.stills, key=lambda still: abs(still[0] - at_s), default=(0, ""))
            yield at_s, self._still(name)

    def _read_still(self, name: str) -> av.VideoFrame:
        if not (path := self._folder / name).is_file():
            return black(self._canvas)
        with Image.open(path) as still:
            frame = av.VideoFrame.from_image(ImageOps.pad(still, self._canvas))
        return av.VideoFrame.reformat(frame, format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
