from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Exit, Option

from keyclip.options import EXPORT_CHOICES

ModelOption = Annotated[str | None, Option(metavar="PATH", help="A model from `keyclip train`, or label-free.")]


def summarize(
    videos: Annotated[
        list[Path], Argument(metavar="VIDEO...", help="Files or folders.", readable=False, show_default=False)
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Where to write.", show_default="NAME.keyclip")
    ] = None,
    duration: Annotated[
        str | None, Option(metavar="60|15%|auto", help="The most that the clips may last together.", show_default="15%")
    ] = None,
    max_clips: Annotated[int | None, Option(metavar="N", help="The most clips.")] = None,
    min_clip: Annotated[int | None, Option(metavar="S", help="The shortest clip.", show_default="5")] = None,
    max_clip: Annotated[int | None, Option(metavar="S", help="The longest clip.", show_default="10")] = None,
    preset: Annotated[
        Literal["highlights", "events"], Option(help="events: one clip per event, for security footage.")
    ] = "highlights",
    clips: Annotated[Path | None, Option(metavar="FILE.csv", help="Your own clips: start, end, caption.")] = None,
    query: Annotated[str | None, Option(metavar="TEXT", help="Keep only what matches these words.")] = None,
    transcribe: Annotated[bool, Option("--transcribe", help="Write down the speech, and choose clips by it.")] = False,
    language: Annotated[
        str | None, Option(metavar="CODE", help="Of the speech, as in en.", show_default="detected")
    ] = None,
    audio_track: Annotated[
        int | None, Option(metavar="N", help="Use only this sound track, counted from 1.", show_default="a mix")
    ] = None,
    combine: Annotated[bool, Option("--combine", help="Make one reel from all the videos.")] = False,
    order: Annotated[Literal["recorded", "given"], Option(help="Of the videos in a combined reel.")] = "recorded",
    reel: Annotated[bool, Option(help="Write reel.mp4.")] = True,
    export: Annotated[
        list[str] | None,
        Option(metavar="FORMAT", help=f"{EXPORT_CHOICES}."),
    ] = None,
    media_root: Annotated[
        str | None, Option(metavar="DIR", help="Where an editor will find the videos.", show_default="where they are")
    ] = None,
    captions: Annotated[bool, Option(help="Write a sentence about each clip.")] = True,
    beam_width: Annotated[int, Option(metavar="N", help="From 1 (greedy) to 10.")] = 1,
    model: ModelOption = None,
    captioner: Annotated[str | None, Option(metavar="NAME", help="A hub model, or a trained one's folder.")] = None,
    server: Annotated[str | None, Option(metavar="URL", help="Have this Keyclip server do the work.")] = None,
) -> None:
    """Find a video's key clips, and write summary.json, keyframes, subtitles and a reel."""
    from keyclip.options import parse_options
    from keyclip.settings import load_settings
    from keyclip_cli.batch.backends import local_summarizer, remote_summarizer
    from keyclip_cli.batch.plan import plan_tasks
    from keyclip_cli.batch.run import summarize_all

    if server and (model or captioner):
        raise BadParameter("a server uses its own models: set KEYCLIP_MODEL or KEYCLIP_CAPTIONER there.")
    fields = {"duration": duration, "max_clips": max_clips, "min_clip": min_clip, "max_clip": max_clip, "query": query}
    outputs = {"captions": captions, "beam_width": beam_width, "reel": reel, "export": export, "media_root": media_root}
    sound = {"transcribe": transcribe, "language": language, "audio_track": audio_track}
    options = parse_options({"preset": preset, "order": order, **fields, **sound, **outputs})
    settings = load_settings(model=model, captioner=captioner)
    plan = plan_tasks(videos, output, options, clips, combine=combine)
    with remote_summarizer(server, settings) if server else local_summarizer(settings) as summarizer:
        if not summarize_all(plan, summarizer):
            raise Exit(1)


def features(
    video: Annotated[Path, Argument(metavar="VIDEO", readable=False)],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.npz", help="A new file.")],
) -> None:
    """Write a video's 224 features a second, as the arrays `features` and `names`."""
    from keyclip.settings import load_settings
    from keyclip_cli.feature_export import export_features

    export_features(video, output, load_settings())
    print(f"Wrote {output}")


def sample(output: Annotated[Path, Argument(metavar="FILE.mp4")] = Path("sample.mp4")) -> None:
    """Make a short video to try Keyclip on."""
    from keyclip.storage.output_folder import check_new_file
    from keyclip_cli.sample_video import write_sample

    check_new_file(output)
    write_sample(output)
    print(f"Wrote {output}")
