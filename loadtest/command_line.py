"""`./run loadtest PROFILE`."""

import shutil
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer
from filelock import FileLock, Timeout
from typer import Argument, BadParameter, Option

from keyclip.errors import KeyclipError
from keyclip.settings import load_settings
from keyclip_cli import terminal
from loadtest import request_results, study_runner
from loadtest.html_report import write_report
from loadtest.machine_usage import describe_machine
from loadtest.request_plan import DEFAULT_REQUESTS, LENGTHS_S, Profile, RequestPlan
from loadtest.target_server import Target, target_at

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command(no_args_is_help=True)
def study(
    profile: Annotated[Profile, Argument()],
    output: Annotated[Path | None, Option("--output", "-o", metavar="DIR", show_default="study-PROFILE")] = None,
    requests: Annotated[int | None, Option(min=1, max=10_000, show_default="1000; concurrent: 420")] = None,
    footage: Annotated[
        Path | None, Option(exists=True, file_okay=False, resolve_path=True, show_default="generated scenes")
    ] = None,
    server: Annotated[str | None, Option(metavar="URL", show_default="one of its own")] = None,
    allow_remote: Annotated[bool, Option("--allow-remote", help="Let --server name another machine.")] = False,
    seed: Annotated[int, Option(min=0)] = 0,
    height: Annotated[int, Option(min=144, max=2160, help="Of the videos, which are 16:9.")] = 720,
    longest_s: Annotated[int | None, Option(max=3600, help="The longest video.", show_default="the profile's")] = None,
    max_hours: Annotated[float, Option(min=0, help="No request starts after this long.")] = 12,
    max_disk_gb: Annotated[float, Option(min=0, help="For videos, here and in the server.")] = 4,
    timeout_s: Annotated[float, Option(min=0, help="A request that takes longer counts as failed.")] = 1800,
) -> None:
    """Run a load study, and write its CSV and report. The same command goes on with one that was stopped."""
    shortest_s, usual_longest_s = LENGTHS_S[profile]
    if longest_s is not None and longest_s < shortest_s:
        raise BadParameter(f"This profile's videos last {shortest_s} s or more.", param_hint="--longest-s")
    if height % 2:
        raise BadParameter("H.264 needs an even height.", param_hint="--height")
    target = target_at(server, load_settings(), allow_remote=allow_remote) if server else None
    wanted = RequestPlan(
        profile=profile,
        requests=requests or DEFAULT_REQUESTS[profile],
        seed=seed,
        footage=footage,
        height=height,
        longest_s=longest_s or usual_longest_s,
    )
    (folder := output or Path(f"study-{profile}")).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / request_results.LOCK_FILE, timeout=0):
            _go_on(
                request_results.open_plan(folder, wanted),
                folder,
                target,
                study_runner.Limits(max_hours, max_disk_gb, timeout_s),
            )
    except Timeout:
        raise KeyclipError("unavailable", f"A study is running in {folder}. Give another folder with -o.") from None


def _go_on(plan: RequestPlan, folder: Path, target: Target | None, limits: study_runner.Limits) -> None:
    rows = request_results.read_rows(folder)
    try:
        if request_results.unfinished(plan, rows):
            machine = "a remote server" if target and not target.is_local else describe_machine()
            plan.machines = list(dict.fromkeys([*plan.machines, machine]))
            request_results.save_plan(folder, plan)
            study_runner.run(plan, folder, rows, target, limits)
    finally:
        if rows:
            terminal.say(f"Wrote {write_report(plan, rows, folder)}")
        if request_results.unfinished(plan, rows) and rows:
            terminal.say("The study is not finished. The same command goes on with it.")
        else:
            shutil.rmtree(folder / study_runner.SCRATCH, ignore_errors=True)
        if not rows:  # Or a mistyped option would hold the folder to itself.
            (folder / request_results.PLAN_FILE).unlink(missing_ok=True)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="./run loadtest")
    except Exception as error:
        terminal.report(error)
        sys.exit(1)
