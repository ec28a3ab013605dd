"""`keyclip serve` on a data folder whose Redis files are damaged."""

import httpx
import pytest

from harness.servers import Cluster, free_port, serving, wait_until
from keyclip.client import Client
from tests.support.synthetic_videos import stamped, write_video


@pytest.fixture
def stored_job(tmp_path):
    """A job that is accepted and not begun, and the append-only file that holds it."""
    with Cluster(tmp_path / "data") as cluster, Client(cluster.gateway()[0]) as client:
        job = client.submit(write_video(tmp_path / "small.mp4", stamped, 2))
    (file,) = tmp_path.glob("data/redis/appendonlydir/*.incr.aof")
    return job, file


def test_zeros_after_a_power_cut_are_cut_off_and_the_job_goes_on(stored_job, tmp_path):
    job, file = stored_job
    half_a_transaction = b"*1\r\n$5\r\nMULTI\r\n*1\r\n$8\r\nFLUSHALL\r\n*3\r\n$3\r\nSE"
    file.write_bytes(damaged := file.read_bytes() + half_a_transaction + bytes(3_000_000))
    with serving(tmp_path / "data", log=(log := tmp_path / "serve.log")) as server, Client(server.url) as client:
        assert client.wait(job.id).result.clips
    (copy,) = tmp_path.glob("data/redis/damaged-*")
    assert copy.read_bytes() == damaged
    assert str(copy) in next(line for line in log.read_text().splitlines() if "ended in zeros" in line)


def test_other_damage_is_left_as_it_is_and_its_cause_is_shown(stored_job, tmp_path, keyclip):
    _, file = stored_job
    file.write_bytes(damaged := bytes(10) + file.read_bytes()[10:])
    result = keyclip("serve", "--port", free_port(), "--data-dir", tmp_path / "data")
    assert (result.returncode, file.read_bytes()) == (1, damaged)
    assert "Bad file format reading the append only file" in result.stderr


def test_a_redis_that_dies_under_serve_is_mended_before_it_starts_again(tmp_path):
    with serving(tmp_path) as server:
        (redis,), (file,) = server.processes("redis-server"), tmp_path.glob("redis/appendonlydir/*.incr.aof")
        redis.suspend()
        with file.open("ab") as appended:
            appended.write(bytes(4096))
        redis.kill()
        wait_until(lambda: httpx.get(f"{server.url}/readyz", timeout=30).is_success)
    assert len(list(tmp_path.glob("redis/damaged-*"))) == 1
