"""Options that several commands have."""

from typing import Annotated, Literal

from typer import Context, Option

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
TranscribeOption = Annotated[
    bool | None,
    Option(help="Write down the speech, and choose clips by it.", show_default="if it is mostly speech"),
]
AudioTrackOption = Annotated[
    int | None, Option(metavar="N", help="Use only this sound track, counted from 1.", show_default="a mix")
]
SamplingOption = Annotated[
    Literal["auto", "full"],
    Option(metavar="HOW", help="auto decodes densely only where that matters. full does everywhere, and is slower."),
]
CaptionsOption = Annotated[bool, Option(help="Write a sentence about each clip.")]
BeamWidthOption = Annotated[
    int, Option(metavar="N", help="How many wordings of a caption to weigh, from 1 to 10. More are slower.")
]
ServerOption = Annotated[str | None, Option(metavar="URL", help="Have this Keyclip server do the work.")]
OnlyOption = Annotated[
    list[str] | None,
    Option(metavar="NAMES", help="Keep the events in which one of these moves, as in person,car or vehicle or animal."),
]
TimeZoneOption = Annotated[
    str | None,
    Option(metavar="NAME", help="The camera's time zone, as in Europe/Berlin.", show_default="this machine's"),
]


def check_own_models(context: Context, server: str | None, model: str | None, captioner: str | None) -> None:
    if server and (model or captioner):
        context.fail("A server uses its own models: set KEYCLIP_MODEL or KEYCLIP_CAPTIONER there.")
