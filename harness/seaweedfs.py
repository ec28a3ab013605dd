"""An S3 store for benchmarks and tests: SeaweedFS, fetched once from conda-forge."""

from pathlib import Path

import httpx

from harness.servers import free_port, wait_until
from keyclip.settings import Settings
from keyclip_cli.serve import conda_download

BUCKET = "store"
_FLAGS = (
    "-s3 -master.telemetry=false -s3.port.iceberg=0 -volume.preStopSeconds=0 "
    "-master.volumeSizeLimitMB=64 -volume.max=60 -volume.minFreeSpace=0"
)


class SeaweedFs:
    """Run its `command` with its `variables`, which its clients need too."""

    def __init__(self, folder: Path, address: str = "127.0.0.1") -> None:
        conda_download.fetch("seaweedfs >=4.18,<5", prefix := Settings().cache_dir / "seaweedfs")
        parts = ("master", "volume", "filer", "s3")
        ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
        flags = {"dir": folder, "ip": address, "ip.bind": address, **ports}
        self.command = [str(prefix / "bin/weed"), "server", *_FLAGS.split()]
        self.command += [f"-{name}={value}" for name, value in flags.items()]
        self._endpoint, self._filer = (f"http://{address}:{ports[f'{part}.port']}" for part in ("s3", "filer"))
        # With no keys given, a client would ask the cloud's metadata service for some.
        keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
        self.variables = keys | {"AWS_ENDPOINT": self._endpoint, "AWS_ALLOW_HTTP": "true"}

    def make_bucket(self) -> None:
        """Once the store has started."""
        wait_until(lambda: httpx.post(f"{self._filer}/buckets/{BUCKET}/").is_success)
        wait_until(lambda: httpx.get(self._endpoint).status_code == 403)
