"""Re-cuts, jobs of several videos, and results that can be read early, over HTTP."""

import json

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness.measurement import uncached
from harness.servers import wait_until
from keyclip.client import Client
from keyclip.errors import KeyclipError
from keyclip.options import Options
from tests.support.problem_responses import problem
from tests.support.synthetic_videos import stamped, write_video


@pytest.fixture(scope="module")
def client(server):
    with Client(server.url) as started:
        yield started


def test_a_recut_reuses_features_and_captions_and_outlives_its_parent(client, server, tour, tmp_path):
    (video := tmp_path / "own.mp4").write_bytes(tour.read_bytes() + b"\0\0\0\x08free" * 2)
    parent = client.summarize(video, Options(duration="18", reel=False))
    first, second, *_ = (clip.model_dump() for clip in parent.result.clips)
    edited = client.wait(client.recut(parent.id, clips=[second | {"caption": "Mine."}, first | {"caption": None}]).id)
    assert [clip.own_caption for clip in edited.result.clips] == [True, False]
    assert [clip.caption for clip in edited.result.clips] == ["Mine.", first["caption"]]
    assert (edited.parent_id, edited.options.duration) == (parent.id, None)
    assert [edited.result.timings_s[stage] for stage in ("extract_features", "caption")] == [0, 0]

    client.delete(parent.id)
    answer = httpx.post(
        f"{server.url}/v1/jobs/{edited.id}/recut", files={"duration": (None, "18"), "reel": (None, "1")}
    )
    again = client.wait(answer.json()["id"])
    assert (answer.status_code, answer.headers["location"]) == (202, f"/v1/jobs/{again.id}")
    assert [clip.caption for clip in again.result.clips[:2]] == [first["caption"], "Mine."]
    undone = client.wait(client.recut(again.id, clips=[second | {"caption": ""}], reel=False).id)
    assert undone.result.clips[0].caption == second["caption"]
    assert client.file(again.id, "reel.mp4")[4:8] == b"ftyp"
    source = httpx.get(f"{server.url}/v1/jobs/{again.id}/videos/0", headers={"Range": "bytes=-4"})
    assert (source.content, source.headers["content-type"]) == (b"free", "video/mp4")


def test_a_removed_caption_stays_away_until_the_user_asks_for_one(client, tour):
    def recut(job, **changes):
        job = client.wait(client.recut(job.id, **changes).id)
        return job, job.result.clips[-1]

    parent = client.summarize(tour, Options(duration="18", reel=False))
    *others, flower = (clip.model_dump() for clip in parent.result.clips)
    removed, clip = recut(parent, clips=[*others, flower | {"caption": "-"}])
    assert (clip.caption, clip.caption_removed, clip.own_caption) == (None, True, False)
    assert removed.result.text == " ".join(other["caption"] for other in others)
    chosen_again, clip = recut(removed, duration="18")
    assert (clip.caption, clip.caption_removed) == (None, True)
    assert recut(chosen_again, clips=[clip.model_dump() | {"caption": "Mine."}])[1].caption == "Mine."
    _, restored = recut(chosen_again, clips=[clip.model_dump() | {"caption": ""}])
    assert (restored.caption, restored.caption_removed) == (flower["caption"], False)


def test_a_correction_stays_with_its_stretch_until_the_user_changes_it(client, tour):
    def captions(job):
        return [clip.caption if clip.own_caption else None for clip in job.result.clips]

    def recut(job, *spans, **changes):
        clips = [dict(zip(("start_s", "end_s", "caption"), span, strict=False)) for span in spans]
        return client.wait(client.recut(job.id, clips=clips or None, **changes).id)

    first = client.summarize(tour, Options(duration="18", reel=False, captions=False))
    corrected = recut(first, (0, 12, "Our temple."), (12, 24, "Grace."), (24, 36))
    chosen_again = recut(corrected, duration="18")
    assert captions(chosen_again) == ["Our temple.", "Grace.", None]
    dropped = recut(chosen_again, (9, 11))
    assert captions(dropped) == ["Our temple."]
    changed = recut(dropped, (1, 3, "A pagoda."), (20, 23))
    assert captions(changed) == ["A pagoda.", "Grace."]
    withdrawn = recut(changed, (13, 15, ""))
    assert captions(recut(withdrawn, (1, 4), (5, 8), (9, 11), (13, 15))) == ["A pagoda.", None, "Our temple.", None]


def test_a_second_query_of_the_same_job_captions_no_picture_again(client, server, tour, tmp_path):
    def captions_written():
        families = text_string_to_metric_families(httpx.get(f"{server.url}/metrics").text)
        return sum(
            sample.value for each in families for sample in each.samples if sample.name == "keyclip_caption_words_count"
        )

    with uncached(tour, tmp_path) as video:
        parent = client.summarize(video, Options(captions=False, reel=False))
    counts, results = [captions_written()], []
    for _ in range(2):
        results.append(client.wait(client.recut(parent.id, query="a flower", captions=True).id).result)
        counts.append(captions_written())
    assert counts[0] < counts[1] == counts[2]
    assert results[0].clips == results[1].clips != []


def test_clips_and_keyframes_can_be_read_before_the_reel_is_made(client, server, tour):
    renderers = server.processes("worker renderer")
    try:
        for process in renderers:
            process.suspend()
        job = client.submit(tour, Options(duration="6"))
        wait_until(lambda: client.get(job.id).progress.stage == "render")
        early = client.get(job.id)
        assert (early.status, bool(early.result.clips[0].caption)) == ("running", True)
        assert client.file(job.id, early.result.clips[0].keyframe.path)[:2] == b"\xff\xd8"
        assert problem(httpx.get(f"{server.url}/v1/jobs/{job.id}/files/reel.mp4")) == (409, "not_finished")
        assert problem(httpx.post(f"{server.url}/v1/jobs/{job.id}/recut")) == (409, "not_finished")
    finally:
        for process in renderers:
            process.resume()
    assert "reel.mp4" in client.wait(job.id).result.files


def test_bad_changes_get_a_clear_answer(client, server, tmp_path):
    job = client.summarize(write_video(tmp_path / "a.mp4", stamped, 2.1), Options(captions=False, export="html"))
    url = f"{server.url}/v1/jobs/{job.id}"
    for body in ("[1]", "{", "length=3", '{"clips": [{"start_s": 2, "end_s": 1}]}', '{"export": "pdf"}'):
        assert problem(httpx.post(f"{url}/recut", content=body)) == (422, "invalid_option"), body
    with pytest.raises(KeyclipError, match=r"Clip 1 ends at 1:00\.0, but its video lasts 0:02\.1"):
        client.wait(client.recut(job.id, clips=[{"start_s": 1, "end_s": 60}]).id)
    assert httpx.get(f"{url}/files/report.html").headers["content-security-policy"].startswith("sandbox")


def test_a_bad_video_that_clips_count_on_is_named_and_a_refused_form_leaves_nothing(client, server, tmp_path):
    good = write_video(tmp_path / "good.mp4", stamped, 1.3)
    (bad := tmp_path / "bad.mp4").write_text("No video.")
    with pytest.raises(KeyclipError, match=r"^bad\.mp4: The file holds text") as failure:
        client.summarize([good, bad], Options(clips=[{"video": 1, "start_s": 0, "end_s": 1}]))
    assert failure.value.video == 1

    def stored_videos():
        return {path.read_bytes() for path in server.data_dir.glob("blobs/videos/*/video") if path.stat().st_size < 99}

    files = [("file", ("a.mp4", b"unique-a")), ("file", ("b.mp4", b"unique-b"))]
    assert httpx.post(f"{server.url}/v1/jobs", files=files, data={"duration": "soon"}).status_code == 422
    assert not stored_videos() & {b"unique-a", b"unique-b"}
    # The same files in a form that is accepted are found, so the check above looks in the right place.
    assert httpx.post(f"{server.url}/v1/jobs", files=files).status_code == 202
    assert stored_videos() >= {b"unique-a", b"unique-b"}


def test_the_command_has_a_server_go_on_without_a_bad_video_and_uploads_nothing_again(
    client, server, keyclip, tmp_path
):
    (bad := tmp_path / "broken.mp4").write_text("no video")
    (empty := tmp_path / "empty.mp4").touch()
    first, last = (write_video(tmp_path / f"{name}.mp4", stamped, seconds) for name, seconds in (("a", 2), ("z", 3)))
    options = "--combine", "--no-captions", "--no-reel", "--server", server.url, "-o", tmp_path / "out"
    before = len(list(client.jobs()))
    ran = keyclip("summarize", first, bad, last, empty, *options)
    assert (ran.returncode, "broken.mp4" in ran.stderr, "empty.mp4" in ran.stderr) == (1, True, True)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert [video["name"] for video in summary["videos"]] == ["a.mp4", "z.mp4"]
    job, *earlier = client.jobs()
    assert (job.name, len(earlier)) == ("a.mp4 and 1 more", before)
    with pytest.raises(KeyclipError, match="without: give the number"):
        client.recut(job.id, without=2)
    assert client.wait(client.recut(job.id, without=0).id).name == "z.mp4"


def test_a_combined_job_goes_on_without_its_bad_files_and_takes_them_along_when_it_is_deleted(client, server, tmp_path):
    (bad := tmp_path / "notes.mp4").write_text("these are only words")
    (worse := tmp_path / "other.mp4").write_text("so are these")
    good = write_video(tmp_path / "good.mp4", stamped, 2.5)
    options, stored = Options(captions=False, reel=False), server.data_dir / "blobs/videos"
    before = set(stored.glob("*/video"))
    job = client.wait(client.submit([bad, good, worse], options, idempotency_key="three").id)
    assert sorted((failure.video, failure.code) for failure in job.left_out) == [(0, "not_a_video"), (2, "not_a_video")]
    assert ([video.name for video in job.result.videos], job.name) == (["good.mp4"], "good.mp4")
    assert sorted(warning[:18] for warning in job.result.warnings[:2]) == ["Left out notes.mp4", "Left out other.mp4"]
    assert client.submit([bad, good, worse], options, idempotency_key="three").id == job.id
    sent = set(stored.glob("*/video")) - before
    client.delete(job.id)
    assert len(sent) >= 3
    wait_until(lambda: not any(path.exists() for path in sent))
    with pytest.raises(KeyclipError, match="not a video"):
        client.summarize([bad, worse], options)
