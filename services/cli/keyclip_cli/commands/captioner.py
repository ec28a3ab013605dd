"""The `train-captioner`, `attention` and `decoding-study` commands."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from keyclip_cli.commands.shared_options import CaptionerOption


def train_captioner(
    captions: Annotated[
        Path, Argument(metavar="CAPTIONS.json", help="Pictures' file names and their captions, in COCO's format.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A new folder, or one to go on training.")],
    images: Annotated[
        Path | None, Option(metavar="DIR", help="The folder with the pictures.", show_default="beside CAPTIONS.json")
    ] = None,
    encoder: Annotated[
        Literal["inception-v3", "small"],
        Option(
            metavar="NAME", help="What reads the pictures: inception-v3, or small, which sees only colours and edges."
        ),
    ] = "inception-v3",
    weights: Annotated[
        Path | None,
        Option(metavar="FILE.h5", help="InceptionV3's weights, without its top layer.", show_default="ImageNet's"),
    ] = None,
    epochs: Annotated[int, Option(metavar="N", help="Passes over the captions, counting those done before.")] = 20,
    vocabulary: Annotated[int, Option(metavar="K", help="How many of the commonest words to learn.")] = 5000,
    units: Annotated[int, Option(metavar="N", help="The size of the GRU and the attention.")] = 512,
    batch_size: Annotated[int, Option(metavar="N", help="Captions per step.")] = 64,
    learning_rate: Annotated[float, Option(metavar="RATE", help="The step size of the Adam optimiser.")] = 0.001,
    held_out: Annotated[
        float, Option(metavar="SHARE", help="The share of pictures kept back to choose the best epoch.")
    ] = 0.1,
    seed: Annotated[int, Option(metavar="N", help="For the split, the first weights and the order.")] = 0,
    skip_unreadable: Annotated[
        bool, Option("--skip-unreadable", help="Leave out pictures that are missing or damaged.")
    ] = False,
) -> None:
    """Train the paper's captioner on your own pictures and words. Run it again to resume.

    Examples:
      keyclip train-captioner captions.json --images pictures -o my-captioner
      keyclip summarize ride.mp4 --captioner my-captioner
    """
    from keyclip.settings import load_settings
    from keyclip_captioner.trained.training_options import parse_training_options
    from keyclip_cli.captioner_training import train

    if weights and encoder == "small":
        raise BadParameter("the small encoder has no weights: leave out --weights.")
    recipe = parse_training_options(
        encoder=encoder,
        epochs=epochs,
        vocabulary=vocabulary,
        units=units,
        batch_size=batch_size,
        learning_rate=learning_rate,
        held_out=held_out,
        seed=seed,
    )
    train(captions, images or captions.parent, weights, recipe, output, load_settings(), skip_unreadable)


def attention(
    picture: Annotated[Path, Argument(metavar="PICTURE", help="A picture file, such as a keyframe.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.png", help="A new file.")],
    captioner: CaptionerOption = None,
    beam_width: Annotated[
        int, Option(metavar="N", min=1, max=10, help="How many wordings to weigh, from 1 to 10.")
    ] = 1,
) -> None:
    """Caption a picture with a trained captioner, and draw where it looked for each word.

    Examples:
      keyclip attention cat.jpg --captioner my-captioner -o cat.png
    """
    from keyclip.settings import load_settings
    from keyclip_cli.captioner_studies import draw_attention

    draw_attention(picture, output, beam_width, load_settings(captioner=captioner))


def decoding_study(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Pictures, or folders that summarize wrote.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="For decoding.png and decoding.json.")],
    captioner: CaptionerOption = None,
    subjects: Annotated[
        Path | None,
        Option(metavar="FILE.tsv", help="Columns `file` and `subject`: what a caption should name, as in cat|kitten."),
    ] = None,
) -> None:
    """Compare greedy decoding with beams of 3, 5 and 10, in time, words and subjects named.

    Examples:
      keyclip decoding-study ride.keyclip -o decoding
    """
    from keyclip.settings import load_settings
    from keyclip_cli.captioner_studies import study_decoding

    study_decoding(inputs, subjects, output, load_settings(captioner=captioner))
