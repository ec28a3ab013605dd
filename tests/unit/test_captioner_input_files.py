"""The files that users give to the captioner's commands: COCO captions, pictures, subjects and trained folders."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from keyclip_captioner.captioner_lookup import find_captioner
from keyclip_captioner.picture_reader import read_picture
from keyclip_captioner.study.study_pictures import find_study_pictures
from keyclip_captioner.trained.coco_captions import read_captions
from keyclip_captioner.trained.vocabulary import END, MAX_WORDS, UNKNOWN, Vocabulary
from keyclip_captioner.word_splitting import join_words
from tests.support.repository_paths import STORED

ONE_IMAGE = [{"id": 1, "file_name": "a.jpg"}]


def read(folder, data):
    (path := folder / "captions.json").write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    warnings = []
    return read_captions(path, Path(), warnings.append), warnings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_coco_files_as_exporters_write_them(tmp_path, encoding):
    files = {1: "a.jpg", "2": "day\\b.jpg", "c7": "c.png", 4: "uncaptioned.jpg"}
    captions = [("1", "Ein Bär"), (1.0, "猫"), (2, "b"), ("c7", "c " * 60), (9, "stray"), (4, " ... "), (4, None)]
    coco = {
        "info": {},
        "images": [{"id": name, "file_name": file, "width": None} for name, file in files.items()],
        "annotations": [{"image_id": name, "caption": text} for name, text in captions],
    }
    found, warnings = read(tmp_path, json.dumps(coco, ensure_ascii=False).encode(encoding))
    assert found == {Path("a.jpg"): ["Ein Bär", "猫"], Path("day/b.jpg"): ["b"], Path("c.png"): ["c " * 60]}
    assert warnings == [
        "Captions left out, as `images` lacks their image_id: 1, the first with the image id 9.",
        "Captions left out, as they have no words: 2, the first with the image id 4.",
        "Captions cut to 50 words: 1, the first with the image id c7.",
        "Pictures left out, as they have no caption: 1, the first with the image id 4.",
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"images": [],\n}', "is not JSON: .* line"),
        ('{"a": "Bär"}'.encode("cp1252"), "is not UTF-8, at byte 8"),
        ([{"image_id": 1, "caption": "a"}], "the top level has the wrong type"),
        ({"images": ONE_IMAGE}, "annotations is missing"),
        ({"images": ONE_IMAGE, "annotations": [{"image_id": 1, "bbox": []}]}, r"annotations\[0\].caption is missing"),
        ({"images": [{"id": None, "file_name": "a"}], "annotations": []}, r"images\[0\].id has the wrong type"),
        ({"images": [*ONE_IMAGE, {"id": "1", "file_name": "b.jpg"}], "annotations": []}, "both a.jpg and b.jpg"),
        ({"images": ONE_IMAGE, "annotations": []}, "no picture with a caption"),
    ],
)
def test_a_wrong_coco_file_is_refused_with_the_cause(tmp_path, data, message):
    with pytest.raises(KeyclipError, match=message):
        read(tmp_path, data)


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        (" a Dog\u2019s  T-shirt,wet .\n", "A Dog's T-shirt wet."),
        ("NASA pays $1.50 for 5% of AT&T", "NASA pays $1.50 for 5% of AT&T."),
        ("Ein Ba\u0308r auf der Straße!", "Ein Bär auf der Straße."),
        ("Собака бежит", "Собака бежит."),
        ("कुत्ता दौड़ता है।", "कुत्ता दौड़ता है."),
        ("3匹の犬がボールで遊ぶ。", "3匹の犬がボールで遊ぶ。"),
        ("강아지가 달린다", "강아지가 달린다."),
    ],
)
def test_words_of_any_script_come_back_as_written(typed, written):
    vocabulary = Vocabulary.commonest([typed], 100)
    assert join_words(vocabulary.decode(vocabulary.encode(typed))) == written


def test_the_vocabulary_has_the_commonest_words_in_their_usual_spelling():
    vocabulary = Vocabulary.commonest(["Dogs in Paris", "two dogs in paris", "DOGS IN PARIS", "rain in Paris"], 3)
    assert vocabulary.words == ["in", "Paris", "dogs"]
    assert vocabulary.encode("Rain in PARIS")[1:] == [UNKNOWN, 4, 5, END]
    assert vocabulary.encode("in " * 99)[1:] == [4] * MAX_WORDS


@pytest.mark.parametrize("kind", ["grey", "16-bit", "cmyk", "turned", "alpha", "palette"])
def test_a_picture_is_read_as_a_viewer_shows_it(tmp_path, kind):
    pixels = np.full((32, 64), 255, np.uint8)
    pixels[:16, :16] = 100
    shown, path = Image.fromarray(pixels), tmp_path / "picture"
    dark_where_clear = Image.fromarray(pixels % 255)
    match kind:
        case "grey":
            shown.save(path, "JPEG")
        case "16-bit":
            Image.fromarray(pixels.astype(np.uint16) * 257).save(path, "PNG")
        case "cmyk":
            shown.convert("CMYK").save(path, "JPEG")
        case "turned":
            exif = Image.Exif()
            exif[ExifTags.Base.Orientation] = 6
            shown.rotate(90, expand=True).save(path, "JPEG", exif=exif)
        case "alpha":
            Image.merge("RGBA", [*[dark_where_clear] * 3, dark_where_clear.point(lambda v: v and 255)]).save(
                path, "PNG"
            )
        case "palette":
            dark_where_clear.convert("P").save(path, "PNG", transparency=0)
    assert np.abs(np.asarray(read_picture(path), int) - np.asarray(shown.convert("RGB"))).max() <= 3


def test_a_picture_that_is_cut_short_is_refused(tmp_path):
    Image.effect_noise((64, 64), 50).save(path := tmp_path / "cut.jpg")
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(KeyclipError, match=r"cut\.jpg cannot be read: image file is truncated"):
        read_picture(path)


def test_subjects_are_whole_words_or_their_plurals(tmp_path):
    for name in "road.png", "other.png":
        Image.new("RGB", (8, 8)).save(tmp_path / name)
    (table := tmp_path / "subjects.csv").write_text("\ufeffFile; Subject\r\nfootage\\road.png;Car | fire engine\r\n")
    road, other = find_study_pictures([tmp_path / "road.png", tmp_path / "other.png"], table)
    captions = ["Two cars.", "A car's door.", "A Fire engine.", "A carpet.", "A scar.", "A fire."]
    assert [road.is_named_in(caption) for caption in captions] == [True] * 3 + [False] * 3
    assert other.is_named_in("A car.") is None


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("road.png\tcar", "must name the columns"),
        ("file\tsubject\nsea.png\tboat", "a subject for none"),
        ("file,subject\nroad.png,car,van", r"row 2: put \| between"),
        ("file\tsubject\na/road.png\tcar\nb/road.png\tvan", "different subjects"),
    ],
)
def test_an_unclear_table_of_subjects_is_refused(tmp_path, table, message):
    Image.new("RGB", (8, 8)).save(tmp_path / "road.png")
    (tmp_path / "subjects.tsv").write_text(table)
    with pytest.raises(KeyclipError, match=message):
        find_study_pictures([tmp_path / "road.png"], tmp_path / "subjects.tsv")


def test_a_summarys_keyframes_take_their_videos_subject(tmp_path):
    summary = json.loads(shutil.copy(STORED / "summary-1.json", tmp_path / "summary.json").read_text())
    (tmp_path / "keyframes").mkdir()
    for clip in summary["clips"]:
        Image.new("RGB", (8, 8)).save(tmp_path / clip["keyframe"]["path"])
    (tmp_path / "subjects.tsv").write_text(f"file\tsubject\n{summary['videos'][0]['name']}\tcat")
    samples = find_study_pictures([tmp_path], tmp_path / "subjects.tsv")
    assert [sample.subjects for sample in samples] == [("cat",)] * len(summary["clips"])


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("captioner.json", None, "has neither captioner.json"),
        ("captioner.json", b"{", "is not JSON"),
        ("captioner.json", b'{"format": 2}', "Its format is 2"),
        ("captioner.json", b'{"format": 1}', "encoder: it is missing"),
        ("network.weights.h5", None, "network.weights.h5 is missing"),
        ("network.weights.h5", b"\x89HDF", "network.weights.h5 is damaged"),
    ],
)
def test_a_folder_that_is_not_whole_is_refused(tmp_path, name, data, message):
    folder = shutil.copytree(STORED / "captioner-1", tmp_path / "copy")
    (folder / name).unlink() if data is None else (folder / name).write_bytes(data)
    with pytest.raises(KeyclipError, match=message):
        find_captioner(Settings(captioner=str(folder)))
