"""No run of the command costs the user a result that an earlier one made."""

import shutil

import pytest

from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.schemas.summary import Clip, SummarisedVideo, Summary
from keyclip.settings import Settings
from keyclip.storage.output_folder import OutputFolder
from keyclip.storage.result_replacement import store_result
from keyclip_cli.batch.backends import local_backend
from keyclip_cli.batch.reporter import text_reporter
from keyclip_cli.batch.run import summarize_all
from keyclip_cli.batch.worklist import make_worklist
from tests.support.output_folder_contents import files, index_of
from tests.support.synthetic_videos import drifting, write_video


@pytest.fixture(scope="module")
def here():
    with local_backend(Settings()) as started:
        yield started


@pytest.fixture(scope="module")
def run(here):
    def summarize(*named, output=None, combine=False, by=here, **options):
        worklist = make_worklist(named, output, Options(captions=False, **options), None, combine=combine)
        with text_reporter() as reporter:
            return summarize_all(worklist, by, reporter)

    return summarize


@pytest.fixture
def cards(tmp_path, monkeypatch):
    """Two folders, each with another ride.mp4."""
    monkeypatch.chdir(tmp_path)
    for card, scene in ("a", "china"), ("b", "flower"):
        (tmp_path / card).mkdir()
        write_video(tmp_path / card / "ride.mp4", lambda t, scene=scene: drifting(scene, t), 3)
    return tmp_path / "a", tmp_path / "b"


@pytest.mark.parametrize(
    ("named", "combine", "expected"),
    [
        (["a/ride.mp4"], False, "ride-query-red-car.keyclip"),
        (["a"], False, "a-query-red-car.keyclip/ride.keyclip"),
        (["a"], True, "a-query-red-car.keyclip"),
        (["a", "b"], True, "combined-query-red-car.keyclip"),
        (["a", "b"], False, "query-red-car.keyclip/a/ride.keyclip"),
    ],
)
def test_a_query_has_its_own_default_folder(cards, tmp_path, named, combine, expected):
    worklist = make_worklist([tmp_path / name for name in named], None, Options(query="Red car"), None, combine=combine)
    assert str(worklist.items[0].folder.path) == expected


@pytest.mark.parametrize("combine", [False, True])
def test_a_run_with_no_clips_leaves_a_result_that_has_some(cards, run, tmp_path, combine):
    given, how = cards if combine else [cards[0] / "ride.mp4"], {"output": tmp_path / "out", "combine": combine}
    assert run(*given, **how)
    before = files(tmp_path / "out")
    assert not run(*given, **how, query="an elephant")
    assert files(tmp_path / "out") == before != {}


@pytest.mark.parametrize("named", ["files", "folder"])
def test_a_query_of_several_videos_is_refused_where_plain_results_are(cards, run, tmp_path, named):
    given = {"files": [card / "ride.mp4" for card in cards], "folder": cards[:1]}[named]
    how = {"output": (out := tmp_path / "out")}
    assert run(*given, **how)
    before = files(out)
    with pytest.raises(KeyclipError, match=r"out holds a result made without a query.*/out-query\.$"):
        run(*given, **how, query="an elephant")
    assert files(out) == before


def test_a_query_of_other_videos_stays_out_of_a_plain_catalogue(cards, run, tmp_path):
    (cards[1] / "ride.mp4").rename(cards[1] / "walk.mp4")
    run(cards[0], output=(out := tmp_path / "out"))
    before = files(out)
    with pytest.raises(KeyclipError, match="made without a query"):
        run(cards[1], output=out, query="an elephant")
    assert files(out) == before


def store(folder, options, *clips):
    summary = Summary(videos=[], clips=list(clips), files=["summary.json"])
    return store_result(OutputFolder(folder), summary, options, lambda _: [summary.model_dump_json().encode()], "", [])


def test_a_plain_result_is_safe_when_a_query_or_no_clips_arrive(tmp_path):
    clip = Clip(start_s=0, end_s=1, score=1, reason="", keyframe=None)
    store(tmp_path, Options(query="a cat"), clip)
    store(tmp_path, Options(), clip)
    before = files(tmp_path)
    with pytest.raises(KeyclipError, match="This run found no clips"):
        store(tmp_path, Options())
    assert files(tmp_path) == before != {}
    assert store(tmp_path, Options(query="a cat"), clip) == tmp_path / "earlier-1"
    assert files(tmp_path / "earlier-1") == before
    assert store(tmp_path, Options(query="a dog"), clip) is None


def test_a_query_that_finds_nothing_has_not_failed(cards, run, tmp_path):
    assert run(cards[0], output=tmp_path / "out", query="an elephant")
    (row,) = index_of(tmp_path / "out").values()
    assert (row["status"], row["clips"]) == ("succeeded", "0")


def test_a_servers_run_with_no_clips_leaves_it_too(cards, run, keyclip, server, tmp_path):
    run(cards[0] / "ride.mp4", output=tmp_path / "out")
    before = files(tmp_path / "out")
    result = keyclip(
        "summarize", "a/ride.mp4", "--no-captions", "--query=an elephant", "-o", "out", "--server", server.url
    )
    assert (result.returncode, files(tmp_path / "out")) == (1, before)
    assert "the result in out stays" in result.stderr


def test_another_video_of_the_same_name_moves_the_result_aside(cards, run, tmp_path):
    folder = tmp_path / "ride.keyclip"
    run(cards[0] / "ride.mp4")
    run(cards[0] / "ride.mp4", duration="2")
    first = files(folder)
    assert not (folder / "earlier-1").exists()
    assert run(cards[1] / "ride.mp4")
    assert files(folder / "earlier-1") == first
    assert (folder / "reel.mp4").read_bytes() != (folder / "earlier-1/reel.mp4").read_bytes()


def test_a_result_whose_manifest_names_no_video_is_told_by_its_summary(cards, run, tmp_path):
    for name, is_kept in ("ride.mp4", False), ("walk.mp4", True):
        video = SummarisedVideo(name=name, duration_s=3, width=2, height=2, scores=[])
        summary = Summary(videos=[video], clips=[Clip(start_s=0, end_s=1, score=1, reason="", keyframe=None)])
        OutputFolder(out := tmp_path / name).write(
            ["summary.json"], lambda _, s=summary: [s.model_dump_json().encode()]
        )
        run(cards[0] / "ride.mp4", output=out)
        assert (out / "earlier-1/summary.json").exists() == is_kept


def test_the_index_keeps_results_that_a_run_did_not_replace(cards, run, here, tmp_path):
    (cards[0] / "ride.mp4").rename(cards[0] / "=walk.mp4")
    run(cards[0], output=(out := tmp_path / "out"))
    walk = index_of(out)["'=walk.mp4"]
    run(cards[1], output=out)
    assert (index_of(out)["'=walk.mp4"], len(index_of(out))) == (walk, 2)

    shutil.copy(cards[1] / "ride.mp4", cards[0])
    (cards[0] / "=walk.mp4").write_bytes(b"")
    assert not run(cards[0], output=out)
    assert index_of(out)["'=walk.mp4"] == walk | {
        "status": "failed",
        "error": "The file is empty. Copy or upload it again.",
    }


def test_a_stopped_run_lists_what_it_has_finished(cards, run, here, tmp_path):
    def stopped(items, reporter):
        yield from here.run(list(items)[:1], reporter)
        raise KeyboardInterrupt

    shutil.copy(cards[1] / "ride.mp4", cards[0] / "walk.mp4")
    with pytest.raises(KeyboardInterrupt):
        run(cards[0], output=tmp_path / "out", by=here._replace(run=stopped))
    assert list(index_of(tmp_path / "out")) == ["ride.mp4"]
