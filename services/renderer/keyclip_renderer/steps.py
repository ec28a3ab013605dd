"""The renderer's steps: encode the segments of the reel, join them, and publish the other files."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO

from keyclip.clip_timing import Cut, plan_cuts
from keyclip.export_registry import EXPORTS
from keyclip.media.deadline import OpenVideo
from keyclip.media.hardware_decoding import video_hardware, with_hardware_decoding
from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.pipeline.fan_outs import segment_part
from keyclip.pipeline.step import Part
from keyclip.play_order import ChapterIndex, play_order
from keyclip.reel_layout import segments_of
from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.picture import Picture
from keyclip.schemas.segment import Segment
from keyclip.schemas.source import Source
from keyclip.schemas.summary import REEL_FILE, SUMMARY_FILE, Summary, join_captions
from keyclip.schemas.transcript import Speech, Transcript
from keyclip.storage.blobs import Writable
from keyclip.storage.result_file_store import ResultFiles
from keyclip_renderer import clip_reader
from keyclip_renderer.default_subtitle_outputs import source_subtitle_files
from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.exports import export_files
from keyclip_renderer.reel import write_reel
from keyclip_renderer.reel_chapters import reel_chapters
from keyclip_renderer.segments import write_segment
from keyclip_renderer.slide_pictures import publish_slides
from keyclip_renderer.subtitle_cues import reel_cues


def encode_segment(open_video: OpenVideo, video: VideoInfo, *, item: Segment, segment: Writable) -> None:
    with open_video() as file:
        hardware = video_hardware(file.settings)
        source = with_hardware_decoding(file, video, hardware, item.first_frame_s) if video.has_picture else file
        write_segment(segment, clip_reader.pictures(source, video, item), item.canvas, item.rate, hardware)


def render(
    open_videos: Mapping[int, OpenVideo],
    videos: Mapping[int, VideoInfo],
    speeches: Mapping[int, Speech],
    summary: Summary,
    encoded: Mapping[Part, BinaryIO],
    *,
    options: Options,
    results: ResultFiles,
) -> None:
    if _has_reel(cuts := plan_cuts(summary.clips, list(videos.values()))):
        cues = reel_cues(cuts, _transcripts(speeches))
        chapters = reel_chapters(cuts, summary.chapters, ChapterIndex(summary.chapters, play_order(videos, options)))
        segments = [partial(encoded.__getitem__, segment_part(*own)) for own in segments_of(cuts)]
        with results.create_seekable(REEL_FILE) as reel:
            write_reel(reel, cuts, segments, cues, chapters, lambda video: open_videos[video]())


def publish(
    name: str,
    sources: Mapping[int, Source],
    open_videos: Mapping[int, OpenVideo],
    videos: Mapping[int, VideoInfo],
    speeches: Mapping[int, Speech],
    text_frames: Mapping[int, list[TextFrame]],
    still_pictures: Mapping[Picture, bytes],
    summary: Summary,
    timings_s: dict[str, float],
    *,
    options: Options,
    results: ResultFiles,
) -> Summary:
    cuts, order = plan_cuts(summary.clips, list(videos.values())), play_order(videos, options)
    summary.slides = publish_slides(order, text_frames, still_pictures, results)
    # Who asks for every export wants those that apply.
    if "slides" in options.export and not summary.slides and len(options.export) < len(EXPORTS):
        summary.warnings.append("No slides were found, so there is no slides.pdf.")
    summary.text = join_captions(clip.text for clip in summary.clips)
    summary.timings_s = {stage: round(time_s, 3) for stage, time_s in timings_s.items()}
    summary.files = [*summary.keyframe_paths, *(slide.path for slide in summary.slides)]
    if options.reel and _has_reel(cuts):
        summary.files.append(REEL_FILE)
        for cut in cuts:
            cut.clip.reel_start_s, cut.clip.reel_end_s = (round(float(at_s), 3) for at_s in cut.reel_span_s)
    result = JobResult(
        name=name,
        options=options,
        summary=summary,
        cuts=cuts,
        order=order,
        transcripts=_transcripts(speeches),
        sources=sources,
        open_videos=open_videos,
        read_file=results.read,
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
        results.write(path, content)
        (of_whole if video is None else of_videos[video]).append(path)
    return [path for paths in (*of_videos, of_whole) for path in paths]


def _output_files(result: JobResult) -> Iterator[OutputFile]:
    """All but the keyframes, the slides, the reel and summary.json. A reel always comes with its subtitles."""
    yield from source_subtitle_files(result)
    for name in EXPORTS:
        if EXPORTS[name].needs_media_root and any(cut.video.is_transcript for cut in result.cuts):
            if name in result.options.export and len(result.options.export) < len(EXPORTS):
                result.summary.warnings.append(f"The {name} export is left out, as an editor cannot play a transcript.")
        elif name in result.options.export or (name == "subtitles" and result.options.reel and _has_reel(result.cuts)):
            yield from export_files(name, result)


def _has_reel(cuts: Sequence[Cut]) -> bool:
    return not all(cut.video.is_transcript for cut in cuts)


def _transcripts(speeches: Mapping[int, Speech]) -> dict[int, Transcript]:
    return {video: speech.transcript for video, speech in speeches.items()}
