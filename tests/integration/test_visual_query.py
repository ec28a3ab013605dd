"""Queries for what is seen."""

from keyclip.client import Client
from keyclip.options import Options


def test_a_query_ranks_what_it_names_first_and_needs_no_captioner_to_search(server, tour):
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


def test_without_captions_things_and_people_are_found(summarize, tour):
    for query, (start_s, end_s) in {"a Chinese temple": (0, 13), "a person": (11, 25)}.items():
        clips = summarize(tour, query=query, duration="20").clips
        assert clips
        assert all(start_s <= clip.start_s < clip.end_s <= end_s and not clip.caption for clip in clips)
