"""The command's entry point. Commands import their machinery when they run, so that --help is instant."""

import io
import signal
import sys
from typing import Annotated

import typer

from keyclip_cli.commands import captioner, scorer, serve, summarize

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    *(summarize.summarize, summarize.features, summarize.sample),
    *(serve.serve, serve.gateway, serve.worker),
    *(scorer.train, scorer.evaluate, scorer.study),
    *(captioner.train_captioner, captioner.attention, captioner.decoding_study),
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("keyclip"))
        raise typer.Exit


@app.callback()
def _keyclip(
    _version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Turn a long video into its key clips, with captions and subtitles."""
    from keyclip.settings import limit_library_threads

    limit_library_threads()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A caption can hold letters that the locale lacks.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(ending, signal.default_int_handler)
    try:
        app(prog_name="keyclip")
    except Exception as error:
        from keyclip_cli.terminal import report

        report(error)
        sys.exit(1)
