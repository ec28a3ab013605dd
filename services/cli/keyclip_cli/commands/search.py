"""The `search` and `index` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option


def search(
    context: Context,
    text: Annotated[
        str | None, Argument(metavar="TEXT", help="What is seen, said or written. Leave it out with --like.")
    ] = None,
    paths: Annotated[
        list[Path] | None,
        Argument(
            metavar="PATH...",
            help="Files or folders to search in. What is new there is indexed first.",
            show_default="all that is indexed",
            readable=False,
        ),
    ] = None,
    like: Annotated[Path | None, Option(metavar="IMAGE", help="Find what looks like this picture.")] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="Give at most this many hits.", show_default="20, or with --all 1000")
    ] = None,
    is_all: Annotated[bool, Option("--all", help="Also rank what is too weak to count as a match.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Cut the hits into a reel there.")
    ] = None,
    server: Annotated[str | None, Option(metavar="URL", help="Search your jobs on this Keyclip server.")] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print the hits as JSON, and progress and errors as JSON on stderr.")
    ] = False,
) -> None:
    """Find the moments in which something is seen, said or written.

    Examples:
      keyclip search "a red car" videos/
      keyclip search bees --limit 5 -o bees
      keyclip search --like photo.jpg videos/ --json
    """
    from keyclip_cli.library.run import search_and_show

    if text is None and like is None:
        context.fail("Give the words to search for, or --like and a picture.")
    if not search_and_show(text, paths or [], like, limit, output, server, is_all=is_all, as_json=as_json):
        raise Exit(1)


def index(
    context: Context,
    paths: Annotated[list[Path] | None, Argument(metavar="PATH...", help="Files or folders.", readable=False)] = None,
    prune: Annotated[
        bool, Option("--prune", help="Forget the files that are gone: those under the paths, or with none, all.")
    ] = False,
    server: Annotated[str | None, Option(metavar="URL", help="Upload the videos to this Keyclip server.")] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print the counts as JSON, and progress and errors as JSON on stderr.")
    ] = False,
) -> None:
    """Make videos searchable ahead of time.

    Examples:
      keyclip index videos/
      keyclip index videos/ --prune
    """
    from keyclip_cli.library.run import index_and_show

    if not paths and not prune:
        context.fail("Give the files or folders to index, or --prune.")
    if server and prune:
        context.fail("A server forgets a video when its jobs are deleted: leave out --prune.")
    if not index_and_show(paths or [], server, prune=prune, as_json=as_json):
        raise Exit(1)
