"""Runs `attention` and `decoding-study`."""

from collections.abc import Sequence
from pathlib import Path

from rich.table import Table

from keyclip.errors import KeyclipError
from keyclip.schemas.source import display_name
from keyclip.settings import Settings
from keyclip.storage.blobs import whole_file
from keyclip.storage.output_folder import check_new_file
from keyclip_captioner.captioner_loader import load_captioner
from keyclip_captioner.captioner_lookup import find_captioner
from keyclip_captioner.picture_reader import read_picture
from keyclip_captioner.study.beam_width_study import BeamWidthStudy, measure
from keyclip_captioner.study.study_pictures import find_study_pictures
from keyclip_captioner.word_splitting import join_words
from keyclip_cli.terminal import out, progress_bar, say, warn


def draw_attention(picture_file: Path, output: Path, beam_width: int, settings: Settings) -> None:
    check_new_file(output)
    picture = read_picture(picture_file)
    folder = Path(settings.captioner)
    if not (description := folder.is_dir() and find_captioner(settings)[1]):
        detail = "Only a captioner from `keyclip train-captioner` has attention maps. Name its folder with --captioner."
        raise KeyclipError("invalid_option", detail)

    from keyclip_captioner.trained.trained_captioner import TrainedCaptioner
    from keyclip_captioner.trained.training_plots import plot_attention

    words, maps = TrainedCaptioner(folder, description, settings).attend(picture, beam_width)
    with whole_file(output) as file:
        file.write(plot_attention(picture, words, maps))
    say(join_words(words))
    say(f"Wrote {output}")


def study_decoding(inputs: Sequence[Path], subjects_file: Path | None, output: Path, settings: Settings) -> None:
    from keyclip_captioner.study.beam_width_plot import plot_study

    plot_file, json_file = output / "decoding.png", output / "decoding.json"
    check_new_file(plot_file)
    check_new_file(json_file)
    samples = find_study_pictures(inputs, subjects_file)
    if subjects_file and (unlisted := sorted({sample.source for sample in samples if not sample.subjects})):
        warn(f"{subjects_file} has no subject for {len(unlisted)} of the files, such as {unlisted[0]}.")
    captioner = load_captioner(settings)
    with progress_bar() as show:
        show("Captioning", 0)
        results = measure(captioner, samples, lambda fraction: show("Captioning", fraction))
    study = BeamWidthStudy(captioner=display_name(Path(settings.captioner).resolve().name), results=results)
    for path, data in (json_file, study.model_dump_json(indent=1).encode()), (plot_file, plot_study(results)):
        with whole_file(path) as file:
            file.write(data)

    table = Table("Decoding", "Seconds per caption", "Words", "Subject named", box=None, header_style="bold")
    for result in results:
        words = f"{result.mean_words:.1f} ± {result.words_deviation:.1f}"
        named = f"{result.subjects_named} of {result.subjects_known}" if result.subjects_known else "not known"
        table.add_row(result.title, f"{result.time_per_caption_s:.3f}", words, named)
    out.print(table)
    say(f"Wrote {plot_file} and {json_file}")
