"""Whether the service can keep videos and results."""

import uuid
from collections.abc import Iterator

from keyclip.diagnosis.disk_check import write_refusal
from keyclip.diagnosis.findings import Finding, ok, problem
from keyclip.errors import KeyclipError
from keyclip.settings import Settings


def check_store(settings: Settings) -> Iterator[Finding]:
    yield _check_bucket(settings.blob_url) if settings.blob_url else _check_folder(settings)


def _check_folder(settings: Settings) -> Finding:
    folder = settings.data_dir / "blobs"
    if cause := write_refusal(folder):
        advice = "Give this user the right to write there, or set KEYCLIP_DATA_DIR."
        return problem("store", f"The service cannot write to {folder}: {cause}.", advice)
    return ok("store", f"The service keeps videos and results in {folder}.")


def _check_bucket(url: str) -> Finding:
    from keyclip.storage.s3 import S3Store

    prefix = f"doctor/{uuid.uuid4().hex}"
    try:
        store = S3Store(url)
        store.write(f"{prefix}/probe", b"probe")
        store.read(f"{prefix}/probe")
        store.delete_under(prefix)
    except KeyclipError as error:
        advice = "Check KEYCLIP_BLOB_URL and the AWS_* variables. They must allow reads, writes, lists and deletes."
        return problem("store", f"{url}: {error.detail}", advice)
    return ok("store", f"The service keeps videos and results in {url}, which passed a test write.")
