"""The `sample` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def sample(output: Annotated[Path, Argument(metavar="FILE.mp4", help="A new file.")] = Path("sample.mp4")) -> None:
    """Make a short video to try Keyclip on.

    Examples:
      keyclip sample
      keyclip sample trial.mp4
    """
    from keyclip.storage.output_folder import check_new_file
    from keyclip_cli.sample_video import write_sample

    check_new_file(output)
    write_sample(output)
    print(f"Wrote {output}")
