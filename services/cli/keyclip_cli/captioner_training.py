"""Runs `train-captioner`. Whatever can be refused quickly is, before TensorFlow loads."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from keyclip.settings import Settings
from keyclip.storage.output_folder import OutputFolder
from keyclip_captioner.trained.checkpoints import TrainingFolder
from keyclip_captioner.trained.coco_captions import dataset_error, read_captions
from keyclip_captioner.trained.tensorflow_install_check import require_tensorflow
from keyclip_captioner.trained.training_options import TrainingOptions
from keyclip_cli.terminal import progress_bar, say, warn

_PROBLEMS_SHOWN = 5


def train(
    captions_file: Path,
    images: Path,
    weights: Path | None,
    recipe: TrainingOptions,
    output: Path,
    settings: Settings,
    skip_unreadable: bool,
) -> None:
    require_tensorflow()
    OutputFolder(output).check([])
    (workspace := TrainingFolder(output)).check(recipe)
    if weights:
        weights.open("rb").close()
    by_file = read_captions(captions_file, images, warn)
    missing = [path for path in by_file if not path.is_file()]
    if len(missing) == len(by_file):
        raise dataset_error(f"None of the pictures is there, such as {missing[0]}. Name their folder with --images.")
    _leave_out([f"{path} is missing." for path in missing], skip_unreadable)
    for path in missing:
        del by_file[path]

    from keyclip_captioner.trained.encoded_picture_cache import EncodedPictureCache
    from keyclip_captioner.trained.picture_encoders import load_encoder
    from keyclip_captioner.trained.quiet_tensorflow import use_device
    from keyclip_captioner.trained.trainer import Trainer

    use_device(settings)
    features = EncodedPictureCache(load_encoder(recipe.encoder, weights), settings)
    say(f"Features are kept in {features.folder}")
    with progress_bar() as show:
        captions, problems = features.fill(by_file, lambda fraction: show("Encoding pictures", fraction))
    _leave_out(problems, skip_unreadable)
    if not captions:
        raise dataset_error("None of the pictures can be read.")

    with workspace.claimed(recipe):
        training = Trainer(captions, features, recipe, workspace)
        examples, progress = training.examples, training.progress
        say(
            f"Training on {examples.captions} captions of {examples.pictures} pictures, with "
            f"{len(training.vocabulary.words)} words. Pictures held out: {training.held_out.pictures}."
        )
        if progress.epochs or progress.batches:
            say(f"Resuming after {len(progress.epochs)} epochs and {progress.batches} batches.")
        while len(progress.epochs) < recipe.epochs:
            title = f"Epoch {len(progress.epochs) + 1} of {recipe.epochs}"
            with progress_bar() as show:
                epoch = training.run_epoch(partial(show, title))
            held_out = "" if epoch.held_out_loss is None else f", held out {epoch.held_out_loss:.4f}"
            say(f"{title}: loss {epoch.loss:.4f}{held_out}")
        training.publish()
    say(f"Wrote {output}, with the weights of epoch {progress.best_epoch}. {workspace.loss_plot} shows the loss.")


def _leave_out(problems: Sequence[str], allowed: bool) -> None:
    if not problems:
        return
    shown = " ".join(problems[:_PROBLEMS_SHOWN])
    if not allowed:
        raise dataset_error(
            f"Pictures that cannot be used: {len(problems)}. {shown} --skip-unreadable leaves them out."
        )
    warn(f"Pictures left out: {len(problems)}. {shown}")
