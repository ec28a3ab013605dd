"""The options of a training."""

from typing import Annotated

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from keyclip.errors import KeyclipError, describe_invalid
from keyclip_captioner.trained.model_format import EncoderName


class TrainingOptions(BaseModel, frozen=True):
    encoder: EncoderName
    epochs: PositiveInt
    vocabulary: PositiveInt
    units: Annotated[int, Field(ge=2, le=4096)]
    batch_size: PositiveInt
    learning_rate: Annotated[float, Field(gt=0, le=1)]
    held_out: Annotated[float, Field(ge=0, lt=1)]
    seed: Annotated[int, Field(ge=0, lt=2**31)]


def parse_training_options(**fields: object) -> TrainingOptions:
    try:
        return TrainingOptions.model_validate(fields)
    except ValidationError as error:
        raise KeyclipError("invalid_option", describe_invalid(error)) from None
