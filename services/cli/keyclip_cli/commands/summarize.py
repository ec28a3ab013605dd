from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Exit, Option

ModelOption = Annotated[str | None, Option(metavar="PATH", help="A model from `keyclip train`, or label-free.")]


def summarize(
    videos: Annotated[list[Path], Argument(metavar="VIDEO...", readable=False, show_default=False)],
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
    captions: Annotated[bool, Option(help="Write a sentence about each clip.")] = True,
    beam_width: Annotated[int, Option(metavar="N", help="From 1 (greedy) to 10.")] = 1,
    model: ModelOption = None,
    captioner: Annotated[str | None, Option(metavar="NAME", help="A hub model's name, or its folder.")] = None,
    server: Annotated[str | None, Option(metavar="URL", help="Have this Keyclip server do the work.")] = None,
) -> None:
    """Find a video's key clips, and write summary.json, keyframes and subtitles."""
    from keyclip.options import parse_options
    from keyclip.settings import load_settings
    from keyclip_cli.summarizing import local_summarizer, remote_summarizer, summarize_all

    if server and (model or captioner):
        raise BadParameter("a server uses its own models: set KEYCLIP_MODEL or KEYCLIP_CAPTIONER there.")
    lengths = {"duration": duration, "max_clips": max_clips, "min_clip": min_clip, "max_clip": max_clip}
    options = parse_options({"preset": preset, "captions": captions, "beam_width": beam_width, **lengths})
    with (
        remote_summarizer(options, server)
        if server
        else local_summarizer(options, load_settings(model=model, captioner=captioner))
    ) as summarizer:
        if not summarize_all(videos, output, summarizer):
            raise Exit(1)


def features(
    video: Annotated[Path, Argument(metavar="VIDEO", readable=False)],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.npz", help="A new file.")],
) -> None:
    """Write a video's 224 features a second, as the arrays `features` and `names`."""
    from keyclip.settings import load_settings
    from keyclip_cli.summarizing import export_features

    export_features(video, output, load_settings())
    print(f"Wrote {output}")


def sample(output: Annotated[Path, Argument(metavar="FILE.mp4")] = Path("sample.mp4")) -> None:
    """Make a short video to try Keyclip on."""
    from keyclip_cli.output import check_new_file
    from keyclip_cli.sample import write_sample

    check_new_file(output)
    write_sample(output)
    print(f"Wrote {output}")
