"""The `features` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def features(
    video: Annotated[Path, Argument(metavar="VIDEO", help="The video to measure.", readable=False)],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.npz", help="A new file, for numpy.load.")],
) -> None:
    """Write a video's 224 features a second, as the arrays `features` and `names`.

    Examples:
      keyclip features ride.mp4 -o ride.npz
    """
    from keyclip.settings import load_settings
    from keyclip_cli.feature_export import export_features

    export_features(video, output, load_settings())
    print(f"Wrote {output}")
