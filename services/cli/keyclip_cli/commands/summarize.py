"""The `summarize` command. A parameter named as a field of `Options` is passed on as that option."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Exit, Option

from keyclip_cli.commands.shared_options import (
    AudioTrackOption,
    BeamWidthOption,
    CaptionerOption,
    CaptionsOption,
    ModelOption,
    OnlyOption,
    SamplingOption,
    ServerOption,
    TimeZoneOption,
    TranscribeOption,
    check_own_models,
)


def summarize(
    context: Context,
    videos: Annotated[list[Path], Argument(metavar="VIDEO...", help="Files or folders.", readable=False)],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Where to write.", show_default="NAME.keyclip")
    ] = None,
    duration: Annotated[
        str | None,
        Option(
            metavar="LENGTH",
            help="Of all clips together: seconds (60), a share of the video (15%), or auto for all that scores well.",
            show_default="15%",
        ),
    ] = None,
    max_clips: Annotated[int | None, Option(metavar="N", help="Keep at most this many clips.")] = None,
    min_clip: Annotated[int | None, Option(metavar="SECONDS", help="The shortest clip.", show_default="5")] = None,
    max_clip: Annotated[int | None, Option(metavar="SECONDS", help="The longest clip.", show_default="10")] = None,
    preset: Annotated[
        Literal["highlights", "events", "recap"],
        Option(
            metavar="NAME",
            help="highlights, or for a camera: events for a clip of each, or recap for one video of it all.",
        ),
    ] = "highlights",
    zone: Annotated[
        list[str] | None,
        Option(
            metavar="ZONE", help="Only what happens here counts: left,top,right,bottom, or x,y corners, from 0 to 1."
        ),
    ] = None,
    ignore: Annotated[list[str] | None, Option(metavar="ZONE", help="What happens here does not count.")] = None,
    only: OnlyOption = None,
    start_time: Annotated[
        str | None,
        Option(
            metavar="TIME",
            help="When the video starts, as in 2026-03-14T15:30:00.",
            show_default="what its name or metadata says",
        ),
    ] = None,
    time_zone: TimeZoneOption = None,
    clips_file: Annotated[
        Path | None, Option("--clips", metavar="FILE.csv", help="Use your own clips: start, end, caption.")
    ] = None,
    query: Annotated[str | None, Option(metavar="TEXT", help="Keep only what matches these words.")] = None,
    transcribe: TranscribeOption = None,
    transcript: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="Take the words from this .vtt or .srt, or give none.",
            show_default="any that is found",
        ),
    ] = None,
    vocabulary: Annotated[
        str | None, Option(metavar="TEXT", help="Names and rare words that are said, with commas between.")
    ] = None,
    sentences_file: Annotated[
        Path | None, Option("--sentences", metavar="FILE.csv", help="Correct what was heard: start, end, text.")
    ] = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="The language of the speech, as in en.", show_default="detected")
    ] = None,
    audio_track: AudioTrackOption = None,
    sampling: SamplingOption = "auto",
    combine: Annotated[bool, Option("--combine", help="Make one reel from all the videos.")] = False,
    order: Annotated[
        Literal["recorded", "given"],
        Option("--order", metavar="ORDER", help="Combine the videos as they were recorded, or as given."),
    ] = "recorded",
    reel: Annotated[bool, Option(help="Join the clips into reel.mp4.")] = True,
    aspect: Annotated[
        str | None,
        Option(metavar="SHAPE", help="Crop around the subject to 9:16, 1:1, 4:5 or 16:9.", show_default="the video's"),
    ] = None,
    burn_subtitles: Annotated[bool, Option("--burn-subtitles", help="Draw what is said into the picture.")] = False,
    level: Annotated[bool, Option(help="Bring every clip to the same loudness.")] = True,
    mute: Annotated[bool, Option("--mute", help="Leave out the clips' own sound.")] = False,
    music: Annotated[
        str | None, Option(metavar="FILE", help="Lay this track under the reel, and cut on its beats.")
    ] = None,
    export: Annotated[
        list[str] | None, Option(metavar="FORMAT", help="Also write these, with commas between: {exports}.")
    ] = None,
    media_root: Annotated[
        str | None,
        Option(metavar="DIR", help="Where a video editor will find the videos.", show_default="where they are"),
    ] = None,
    captions: CaptionsOption = True,
    beam_width: BeamWidthOption = 1,
    model: ModelOption = None,
    captioner: CaptionerOption = None,
    server: ServerOption = None,
    as_json: Annotated[
        bool, Option("--json", help="Print each summary.json as a line, and progress and errors as JSON on stderr.")
    ] = False,
) -> None:
    """Find a video's key clips, and write summary.json, keyframes, subtitles and a reel.

    Examples:
      keyclip summarize ride.mp4
      keyclip summarize ride.mp4 --duration 60 -o best
      keyclip summarize ride.mp4 --query "a red car"
      keyclip summarize talk.mp4 --export all
      keyclip summarize camera/ --preset events --json
      keyclip summarize gate.mp4 --only person --ignore 0,0,1,0.2 --export events
      keyclip summarize camera/ --preset recap
      keyclip summarize day-1.mp4 day-2.mp4 --combine
      keyclip summarize trip/ --combine --duration 30 --aspect 9:16 --music song.mp3
    """
    from keyclip.errors import KeyclipError
    from keyclip.options import Options, parse_options
    from keyclip.settings import load_settings
    from keyclip_cli.batch.backends import local_backend, remote_backend
    from keyclip_cli.batch.json_reporter import json_reporter
    from keyclip_cli.batch.reporter import text_reporter
    from keyclip_cli.batch.run import summarize_all
    from keyclip_cli.batch.worklist import make_worklist

    check_own_models(context, server, model, captioner)
    with json_reporter() if as_json else text_reporter() as reporter:
        try:
            options = parse_options({name: context.params.get(name) for name in Options.model_fields})
            settings = load_settings(model=model, captioner=captioner)
            worklist = make_worklist(videos, output, options, clips_file, sentences_file, combine=combine)
            with remote_backend(server, settings) if server else local_backend(settings) as backend:
                has_succeeded = summarize_all(worklist, backend, reporter)
        except (KeyclipError, OSError, ModuleNotFoundError) as error:
            reporter.error(error)
            has_succeeded = False
    if not has_succeeded:
        raise Exit(1)
