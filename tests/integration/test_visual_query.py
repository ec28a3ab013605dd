"""Queries for what is seen."""

from keyclip.client import Client
from keyclip.options import Options


def test_a_query_ranks_what_it_names_first_and_a_second_one_computes_nothing_again(server, tour):
    with Client(server.url) as client:
        job = client.summarize(tour, Options(query="an orange flower", reel=False))
        assert all(clip.start_s >= 24 and clip.reason.startswith("matches: ") for clip in job.result.clips)
        assert "flower" in job.result.clips[0].caption

        captioners = server.processes("worker captioner")
        try:
            for process in captioners:
                process.suspend()
            absent = client.get(client.recut(job.id, query="an elephant").id, wait_s=60)
        finally:
            for process in captioners:
                process.resume()
        assert (absent.status, absent.result.clips, absent.result.files) == ("succeeded", [], ["summary.json"])
        assert absent.result.warnings[0].startswith("Nothing matches the query")


def test_without_captions_detected_objects_are_searched(summarize, tour):
    clips = summarize(tour, query="a person", duration="20").clips
    assert clips
    assert all(11 <= clip.start_s < clip.end_s <= 25 for clip in clips)
