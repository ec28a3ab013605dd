"""The subtitles and transcripts that every result has. None is empty: without words there are no subtitles."""

from collections.abc import Iterator, Sequence

from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.subtitle_cues import Cue, clip_cues, speech_cues, subtitles


def source_subtitle_files(result: JobResult) -> Iterator[OutputFile]:
    """Each on its video's own timeline."""
    for video in range(len(result.summary.videos)):
        clips, with_clock = result.clips_of(video).values(), result.options.shows_clock
        cues = [cue for clip in clips for cue in clip_cues(clip, result.transcripts, with_clock=with_clock)]
        yield from subtitle_files("summary", cues, video)
        if transcript := result.transcripts.get(video):
            yield OutputFile("transcript.json", transcript.model_dump_json(indent=1).encode(), video)
            if transcript.sentences:
                yield OutputFile("transcript.vtt", subtitles(speech_cues(transcript.sentences), "vtt"), video)


def subtitle_files(stem: str, cues: Sequence[Cue], video: int | None = None) -> Iterator[OutputFile]:
    if cues:
        for kind in ("vtt", "srt"):
            yield OutputFile(f"{stem}.{kind}", subtitles(cues, kind), video)
