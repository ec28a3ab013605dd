"""The `watch` command. A parameter named as a field of `Options` is passed on as that option."""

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


def watch(
    context: Context,
    folder: Annotated[Path, Argument(metavar="DIR", help="Where the recorder writes, with a folder for each camera.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where to write each camera's days.")],
    zone: Annotated[
        list[str] | None,
        Option(metavar="[CAMERA=]ZONE", help="Only what happens here counts. As in summarize, for all cameras or one."),
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="[CAMERA=]ZONE", help="What happens here does not count.")
    ] = None,
    only: OnlyOption = None,
    time_zone: TimeZoneOption = None,
    duration: Annotated[str | None, Option(metavar="LENGTH", help="Of a day's recap.", show_default="120")] = None,
    reel: Annotated[bool, Option(help="Keep a recap of each day.")] = True,
    webhook: Annotated[str | None, Option(metavar="URL", help="Call this for each event.")] = None,
    once: Annotated[bool, Option("--once", help="Stop when the files that are there are done.")] = False,
    preset: Annotated[Literal["events", "recap"], Option(metavar="NAME", hidden=True)] = "events",
    captions: CaptionsOption = True,
    beam_width: BeamWidthOption = 1,
    transcribe: TranscribeOption = None,
    audio_track: AudioTrackOption = None,
    sampling: SamplingOption = "auto",
    model: ModelOption = None,
    captioner: CaptionerOption = None,
    server: ServerOption = None,
    as_json: Annotated[bool, Option("--json", help="Print progress and errors as JSON on stderr.")] = False,
) -> None:
    """Follow a recorder's folder, and keep each camera's events and recap of each day.

    Examples:
      keyclip watch /mnt/recorder -o days
      keyclip watch /mnt/recorder -o days --only person --ignore front=0,0,1,0.2
      keyclip watch /mnt/recorder -o days --once
    """
    from keyclip.errors import KeyclipError
    from keyclip.options import Options
    from keyclip.settings import load_settings
    from keyclip_cli.batch.backends import local_backend, remote_backend
    from keyclip_cli.batch.json_reporter import json_reporter
    from keyclip_cli.batch.reporter import text_reporter

    check_own_models(context, server, model, captioner)
    with json_reporter() if as_json else text_reporter() as reporter:
        try:
            from keyclip_cli.watch.camera_options import CameraOptions
            from keyclip_cli.watch.event_webhooks import webhook_url
            from keyclip_cli.watch.run import Watch, check_folders, watch_folder

            typed = {name: context.params.get(name) for name in Options.model_fields}
            options = CameraOptions(typed, {"zone": zone or [], "ignore": ignore or []})
            settings = load_settings(model=model, captioner=captioner)
            check_folders(asked := Watch(folder, output, options, webhook_url(webhook) if webhook else None, once))
            with remote_backend(server, settings) if server else local_backend(settings) as backend:
                has_succeeded = watch_folder(asked, backend, settings, reporter)
        except (KeyclipError, OSError, ModuleNotFoundError) as error:
            reporter.error(error)
            has_succeeded = False
    if not has_succeeded:
        raise Exit(1)
