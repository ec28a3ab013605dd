"""Times status polls while a large upload streams into the same gateway."""

import asyncio
import os
import random
import subprocess
import time
from pathlib import Path
from statistics import quantiles

import httpx

from harness import measurement
from harness.servers import Cluster
from keyclip.client import Client

_MOST_S = 300


def run(scratch: Path, upload_gb: float, clients: int) -> None:
    (small := scratch / "small").write_bytes(b"waits for a worker")
    block = os.urandom(10_000_000)
    with (large := scratch / "large").open("wb") as file:
        file.writelines([block] * round(upload_gb * 100))
        os.fsync(file.fileno())
    with Cluster(scratch / "data") as cluster:
        url, gateway = cluster.gateway()
        with Client(url) as client:
            job_url = f"{url}/v1/jobs/{client.submit(small).id}"
        measurement.print_header("Upload", "Upload, s", "Polls", "Median, ms", "p99, ms", "Gateway at peak, MB")
        for title, limit in ("Full speed", []), ("1 Gbit/s", ["--limit-rate", "119M"]):
            command = ["curl", "-sSf", "-o", os.devnull, *limit, "-F", f"file=@{large}", f"{url}/v1/jobs"]
            with measurement.sampling(lambda: gateway.memory_info().rss / 1e6, 0.1) as memory_mb:
                upload_s, latencies_s = asyncio.run(_poll_during(command, job_url, clients))
            percentiles_ms = [1000 * value for value in quantiles(latencies_s, n=100)]
            measurement.print_row(
                title, upload_s, len(latencies_s), percentiles_ms[49], percentiles_ms[98], max(memory_mb)
            )


async def _poll_during(command: list[str], url: str, clients: int) -> tuple[float, list[float]]:
    latencies_s: list[float] = []

    async def poll(http: httpx.AsyncClient) -> None:
        await asyncio.sleep(random.random())
        while not upload.done():
            started_s = time.monotonic()
            (await http.get(url)).raise_for_status()
            latencies_s.append(time.monotonic() - started_s)
            await asyncio.sleep(1 - latencies_s[-1])
        await http.aclose()

    connections = [httpx.AsyncClient(verify=False) for _ in range(clients)]
    for http in connections:
        await http.get(url)
    upload = asyncio.create_task(
        asyncio.to_thread(measurement.wall_s, lambda: subprocess.run(command, check=True, timeout=_MOST_S))
    )
    await asyncio.gather(*map(poll, connections))
    return await upload, latencies_s
