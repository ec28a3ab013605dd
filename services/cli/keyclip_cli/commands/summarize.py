"""The `summarize` command. A parameter named as a field of `Options` is passed on as that option."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Exit, Option

from keyclip_cli.commands.shared_options import CaptionerOption, ModelOption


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
        Literal["highlights", "events"],
        Option(metavar="NAME", help="highlights, or events for one clip per event in security footage."),
    ] = "highlights",
    clips_file: Annotated[
        Path | None, Option("--clips", metavar="FILE.csv", help="Use your own clips: start, end, caption.")
    ] = None,
    query: Annotated[str | None, Option(metavar="TEXT", help="Keep only what matches these words.")] = None,
    transcribe: Annotated[
        bool | None,
        Option(help="Write down the speech, and choose clips by it.", show_default="if it is mostly speech"),
    ] = None,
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
    audio_track: Annotated[
        int | None, Option(metavar="N", help="Use only this sound track, counted from 1.", show_default="a mix")
    ] = None,
    sampling: Annotated[
        Literal["auto", "full"],
        Option(
            metavar="HOW", help="auto decodes densely only where that matters. full does everywhere, and is slower."
        ),
    ] = "auto",
    combine: Annotated[bool, Option("--combine", help="Make one reel from all the videos.")] = False,
    order: Annotated[
        Literal["recorded", "given"],
        Option("--order", metavar="ORDER", help="Combine the videos as they were recorded, or as given."),
    ] = "recorded",
    reel: Annotated[bool, Option(help="Join the clips into reel.mp4.")] = True,
    export: Annotated[
        list[str] | None, Option(metavar="FORMAT", help="Also write these, with commas between: {exports}.")
    ] = None,
    media_root: Annotated[
        str | None,
        Option(metavar="DIR", help="Where a video editor will find the videos.", show_default="where they are"),
    ] = None,
    captions: Annotated[bool, Option(help="Write a sentence about each clip.")] = True,
    beam_width: Annotated[
        int, Option(metavar="N", help="How many wordings of a caption to weigh, from 1 to 10. More are slower.")
    ] = 1,
    model: ModelOption = None,
    captioner: CaptionerOption = None,
    server: Annotated[str | None, Option(metavar="URL", help="Have this Keyclip server do the work.")] = None,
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
      keyclip summarize day-1.mp4 day-2.mp4 --combine
    """
    from keyclip.errors import KeyclipError
    from keyclip.options import Options, parse_options
    from keyclip.settings import load_settings
    from keyclip_cli.batch.backends import local_backend, remote_backend
    from keyclip_cli.batch.json_reporter import json_reporter
    from keyclip_cli.batch.reporter import text_reporter
    from keyclip_cli.batch.run import summarize_all
    from keyclip_cli.batch.worklist import make_worklist

    if server and (model or captioner):
        context.fail("A server uses its own models: set KEYCLIP_MODEL or KEYCLIP_CAPTIONER there.")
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
