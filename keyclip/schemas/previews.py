"""What a worker makes of a job's video while someone waits for it. None of it is stored."""

from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, Field

from keyclip.options import Aspect
from keyclip.schemas.job import Service
from keyclip.schemas.segment import FramedShot


class _Preview(BaseModel):
    service: ClassVar[Service]
    function: ClassVar[str]
    """As a step's, it takes an opener of the video and its facts. It gets this request too, and returns bytes."""
    models: ClassVar[tuple[str, ...]] = ()


class Thumbnail(_Preview):
    service = "classifier"
    function = "keyclip_classifier.moment_thumbnail:moment_thumbnail"

    kind: Literal["thumbnail"] = "thumbnail"
    time_s: float
    leeway_s: float = 0
    """The picture may be this much earlier, where that is quicker to decode."""


class PlayableSegment(_Preview):
    """A segment of the HLS stream that plays where the original does not."""

    service = "renderer"
    function = "keyclip_renderer.playable_copy:encode_playable_segment"

    kind: Literal["playable_segment"] = "playable_segment"
    start_s: int
    end_s: float


class CropSearch(_Preview):
    service = "features"
    function = "keyclip_features.reframing.track_step:preview_crop"
    models = ("detector",)

    kind: Literal["crop"] = "crop"
    start_s: float
    end_s: float
    aspect: Aspect


Preview = Annotated[Thumbnail | PlayableSegment | CropSearch, Field(discriminator="kind")]


class CropPoint(BaseModel):
    time_s: float
    centre: float = Field(description="The crop's, as a share of the picture's side that is too long.")


class CropShot(BaseModel):
    start_s: float
    path: list[CropPoint] = Field(description="It moves evenly between these. Empty where the whole picture is shown.")


class CropPreview(BaseModel):
    """Where a reel of another shape would crop a clip."""

    shots: list[CropShot] = Field(description="From cut to cut. Empty if the whole picture is shown throughout.")

    @classmethod
    def of(cls, shots: list[FramedShot]) -> CropPreview:
        return cls(
            shots=[
                CropShot(start_s=start_s, path=[CropPoint(time_s=time_s, centre=centre) for time_s, centre in path])
                for start_s, path in shots
            ]
        )
