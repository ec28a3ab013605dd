"""The command's entry point. Commands import their machinery when they run, so that --help is instant."""

import io
import signal
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from keyclip_cli.commands import (
    captioner,
    extract_features,
    machine,
    sample,
    search,
    serve,
    summarize,
    train_scorer,
    watch,
)
from keyclip_cli.help_page import CommandWithExamples, write_help


class _Commands(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        rows = [(name, (command.help or "").partition("\n")[0]) for name, command in self.commands.items()]
        write_help(self, ctx, formatter, rows)

    def invoke(self, ctx: Any) -> Any:
        """With --json, a mistake in the arguments is a line of JSON too."""
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            _reword(error)
            if not wants_json:
                raise
            from keyclip.errors import KeyclipError
            from keyclip_cli.batch.json_reporter import JsonReporter

            JsonReporter(sys.stderr).error(KeyclipError("bad_usage", error.format_message()))
            raise typer.Exit(error.exit_code) from None


def _reword(error: typer.TyperException) -> None:
    """Typer passes on its validator's own words for a wrong value."""
    from pydantic import ValidationError

    from keyclip.errors import describe_invalid

    if isinstance(error, typer.BadParameter) and isinstance(error.__context__, ValidationError):
        error.message = describe_invalid(error.__context__)


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    *(summarize.summarize, watch.watch, search.search, search.index, extract_features.features, sample.sample),
    *(serve.serve, serve.gateway, serve.worker),
    *(machine.doctor, machine.download),
    *(train_scorer.train, train_scorer.evaluate, train_scorer.study),
    *(captioner.train_captioner, captioner.attention, captioner.decoding_study),
):
    app.command(cls=CommandWithExamples)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from keyclip import __version__

        print(__version__)
        raise typer.Exit


@app.callback()
def _keyclip(
    _version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Turn a long video into its key clips, with captions and subtitles.

    Examples:
      keyclip sample
      keyclip summarize sample.mp4
      keyclip summarize --help
      keyclip search "a red car" videos/
      keyclip serve
    """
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
