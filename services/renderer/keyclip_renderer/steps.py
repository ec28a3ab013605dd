"""The renderer's steps: encode the segments of the reel, join them, and publish the other files."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import BinaryIO

from keyclip.cameras.recap_timing import RECAP_RATE
from keyclip.errors import Failure
from keyclip.export_registry import EXPORTS
from keyclip.media.deadline import OpenVideo
from keyclip.media.hardware_decoding import video_hardware, with_hardware_decoding
from keyclip.media.video_info import Span, VideoInfo
from keyclip.options import Options
from keyclip.pipeline.fan_outs import clip_part
from keyclip.pipeline.step import Part
from keyclip.schemas.music import Music
from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.picture import Picture
from keyclip.schemas.segment import RecapSegment, ReelSegments, Segment
from keyclip.schemas.source import Source
from keyclip.schemas.summary import REEL_FILE, SUMMARY_FILE, Summary, join_captions
from keyclip.schemas.transcript import Speech, Transcript
from keyclip.storage.blobs import Writable
from keyclip.storage.result_file_store import ResultFiles
from keyclip_renderer import clip_reader
from keyclip_renderer.burnt_subtitles import with_subtitles
from keyclip_renderer.default_subtitle_outputs import source_subtitle_files
from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.exports import export_files
from keyclip_renderer.music.mix import Soundtrack
from keyclip_renderer.recap_frames import recap_pictures
from keyclip_renderer.reel_assembly import ReelAssembly
from keyclip_renderer.reel_sound import ReelSound
from keyclip_renderer.reel_warnings import reel_warnings
from keyclip_renderer.segments import write_segment
from keyclip_renderer.slide_pictures import publish_slides

_ENLARGED_FROM = 1.5


def encode_segment(open_video: OpenVideo, video: VideoInfo, *, item: Segment | RecapSegment, segment: Writable) -> None:
    with open_video() as file:
        hardware = video_hardware(file.settings)
        if isinstance(item, RecapSegment):
            write_segment(segment, recap_pictures(file, video, item), item.canvas, RECAP_RATE, hardware)
            return
        source = with_hardware_decoding(file, video, hardware, item.first_frame_s) if video.has_picture else file
        frames = with_subtitles(clip_reader.pictures(source, video, item), item)
        is_enlarged = bool(item.shots) and item.canvas[1] >= _ENLARGED_FROM * video.height
        write_segment(segment, frames, item.canvas, item.rate, hardware, is_enlarged=is_enlarged)


def render(
    open_videos: Mapping[int, OpenVideo],
    videos: Mapping[int, VideoInfo],
    speeches: Mapping[int, Speech],
    summary: Summary,
    segments: ReelSegments | None,
    encoded: Mapping[Part, BinaryIO],
    open_music: OpenVideo | None,
    music: Music | None,
    voices: Mapping[Part, list[Span]],
    *,
    options: Options,
    results: ResultFiles,
) -> None:
    sound = _sound(open_videos, open_music, music, voices, options)
    assembly = ReelAssembly(summary, list(videos.values()), _transcripts(speeches), segments, encoded, sound, options)
    if assembly.has_reel:
        with results.create_seekable(REEL_FILE) as reel:
            assembly.write_reel(reel)


def publish(
    name: str,
    left_out: list[Failure],
    sources: Mapping[int, Source],
    open_videos: Mapping[int, OpenVideo],
    videos: Mapping[int, VideoInfo],
    speeches: Mapping[int, Speech],
    text_frames: Mapping[int, list[TextFrame]],
    still_pictures: Mapping[Picture, bytes],
    summary: Summary,
    segments: ReelSegments | None,
    encoded: Mapping[Part, BinaryIO],
    open_music: OpenVideo | None,
    music: Music | None,
    voices: Mapping[Part, list[Span]],
    timings_s: dict[str, float],
    *,
    options: Options,
    results: ResultFiles,
) -> Summary:
    transcripts, sound = _transcripts(speeches), _sound(open_videos, open_music, music, voices, options)
    assembly = ReelAssembly(summary, list(videos.values()), transcripts, segments, encoded, sound, options)
    cuts, order = assembly.cuts, assembly.order
    summary.warnings[:0] = [f"Left out {failure.detail}" for failure in left_out]
    summary.slides = publish_slides(order, text_frames, still_pictures, results)
    if "slides" in options.export and not summary.slides and not options.wants_all_exports:
        summary.warnings.append("No slides were found, so there is no slides.pdf.")
    summary.warnings += reel_warnings(cuts, segments, options) if segments else []
    summary.text = join_captions(clip.text for clip in summary.clips)
    summary.timings_s = {stage: round(time_s, 3) for stage, time_s in timings_s.items()}
    summary.files = [*summary.keyframe_paths, *(slide.path for slide in summary.slides)]
    if options.reel and assembly.has_reel:
        summary.files.append(REEL_FILE)
        for cut in cuts:
            cut.clip.reel_start_s, cut.clip.reel_end_s = (round(float(at_s), 3) for at_s in cut.reel_span_s)
    result = JobResult(
        name=name,
        options=options,
        summary=summary,
        videos=list(videos.values()),
        cuts=cuts,
        order=order,
        transcripts=transcripts,
        sources=sources,
        open_videos=open_videos,
        read_file=results.read,
        has_footage=assembly.has_footage,
        write_clips=assembly.write_clips,
    )
    summary.files += _write_files(result, results)
    summary.files.append(SUMMARY_FILE)
    results.write(SUMMARY_FILE, summary.model_dump_json(indent=1).encode())
    return summary


def _write_files(result: JobResult, results: ResultFiles) -> list[str]:
    """Returns their paths: each video's in turn, and then those of the whole result."""
    video_count = len(result.summary.videos)
    of_videos: list[list[str]] = [[] for _ in range(video_count)]
    of_whole: list[str] = []
    for path, content, video in _output_files(result):
        if video is not None and video_count > 1:
            plain = PurePosixPath(path)
            path = str(plain.with_stem(f"{plain.stem}-{video + 1}"))
        if isinstance(content, bytes):
            results.write(path, content)
        else:
            with results.create_seekable(path) as file:
                content(file)
        (of_whole if video is None else of_videos[video]).append(path)
    return [path for paths in (*of_videos, of_whole) for path in paths]


def _output_files(result: JobResult) -> Iterator[OutputFile]:
    """All but the keyframes, the slides, the reel and summary.json. A reel always comes with its subtitles."""
    implied = {"subtitles": REEL_FILE in result.summary.files, "clips": result.options.writes_clips}
    yield from source_subtitle_files(result)
    for name in EXPORTS:
        if EXPORTS[name].needs_media_root and any(cut.video.is_transcript for cut in result.cuts):
            if name in result.options.export and not result.options.wants_all_exports:
                result.summary.warnings.append(f"The {name} export is left out, as an editor cannot play a transcript.")
        elif name in result.options.export or implied.get(name):
            yield from export_files(name, result)


def _sound(
    open_videos: Mapping[int, OpenVideo],
    open_music: OpenVideo | None,
    music: Music | None,
    voices: Mapping[Part, list[Span]],
    options: Options,
) -> ReelSound:
    soundtrack = Soundtrack(music, open_music) if music and open_music else None
    return ReelSound(
        options, lambda video: open_videos[video](), soundtrack, lambda cut: voices.get(clip_part(cut.clip), [])
    )


def _transcripts(speeches: Mapping[int, Speech]) -> dict[int, Transcript]:
    return {video: speech.transcript for video, speech in speeches.items()}
