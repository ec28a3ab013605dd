"""What the captioner's plots share."""

import io
import warnings

from matplotlib.figure import Figure


def as_png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # The picture shows that plainly enough.
        figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()
