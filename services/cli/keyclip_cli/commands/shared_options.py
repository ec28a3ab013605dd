"""Options that several commands have."""

from typing import Annotated

from typer import Option

ModelOption = Annotated[
    str | None,
    Option(
        metavar="FILE",
        help="Score seconds with this model from `keyclip train`, or give label-free for fixed rules.",
        show_default="the shipped one",
    ),
]
CaptionerOption = Annotated[
    str | None,
    Option(
        metavar="NAME|DIR",
        help="Caption with this Hugging Face model, or this folder from `keyclip train-captioner`.",
        show_default="KEYCLIP_CAPTIONER, else SmolVLM",
    ),
]
