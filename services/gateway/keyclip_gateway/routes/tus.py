"""/v1/uploads: resumable uploads, by tus 1.0 with its extensions for creation and termination."""

import base64
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Header, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from keyclip.errors import KeyclipError
from keyclip_gateway.job_access import AllJobs
from keyclip_gateway.resumable_uploads import UPLOADS_PATH, WRONG_OFFSET, ResumableUploads, Upload
from keyclip_gateway.uploads import check_size

router = APIRouter(prefix=UPLOADS_PATH, tags=["uploads"])

# A gateway that is killed loses no more of an upload than this, and holds no more of it in memory.
_PIECE_BYTES = 8 << 20
_BODY_TYPE = "application/offset+octet-stream"

Version = Annotated[Literal["1.0.0"], Header(alias="Tus-Resumable")]
Bytes = Annotated[int, Header(ge=0)]


def _own_upload(upload_id: str, request: Request, jobs: AllJobs, _version: Version) -> Upload:
    return ResumableUploads(jobs.dispatcher).get(upload_id, request.state.owner)


OwnUpload = Annotated[Upload, Depends(_own_upload)]


@router.options("", status_code=204)
def describe_uploads(jobs: AllJobs) -> Response:
    """The protocol's version and extensions, and the largest upload."""
    most_bytes = int(jobs.dispatcher.settings.max_upload_gb * 1e9)
    return _answer(204, {"Tus-Version": "1.0.0", "Tus-Extension": "creation,termination", "Tus-Max-Size": most_bytes})


@router.post("", status_code=201, response_class=Response)
def create_upload(
    request: Request,
    jobs: AllJobs,
    _version: Version,
    upload_length: Bytes,
    upload_metadata: Annotated[str, Header(max_length=8192, description="`filename` and its Base64.")] = "",
) -> Response:
    """Begin an upload. Once it is whole, give its `Location` to `POST /v1/jobs` as `upload`."""
    settings, owner = jobs.dispatcher.settings, request.state.owner
    check_size(upload_length, settings.max_upload_gb)
    jobs.dispatcher.jobs.check_room(owner, None, settings.max_queued_jobs)
    upload = ResumableUploads(jobs.dispatcher).create(owner, _file_name(upload_metadata), upload_length)
    return _answer(201, {"Location": upload.url})


@router.head("/{upload_id}", response_class=Response)
def get_offset(upload: OwnUpload) -> Response:
    """How many bytes have arrived."""
    return _answer(200, {"Upload-Offset": upload.offset_bytes, "Upload-Length": upload.length_bytes})


@router.patch("/{upload_id}", status_code=204)
async def continue_upload(upload: OwnUpload, upload_offset: Bytes, request: Request, jobs: AllJobs) -> Response:
    """Send the bytes from that offset on, as `application/offset+octet-stream`. What arrives is kept."""
    if request.headers.get("content-type") != _BODY_TYPE:
        raise KeyclipError("wrong_content_type", f"Send the bytes as {_BODY_TYPE}.")
    if upload_offset != upload.offset_bytes:
        raise WRONG_OFFSET.error()
    uploads, piece = ResumableUploads(jobs.dispatcher), bytearray()
    try:
        async for data in request.stream():
            piece += data
            if upload.offset_bytes + len(piece) > upload.length_bytes:
                raise KeyclipError("upload_too_large", "These are more bytes than the upload's length.")
            if len(piece) >= _PIECE_BYTES:
                upload, piece = await run_in_threadpool(uploads.append, upload, bytes(piece)), bytearray()
    except ClientDisconnect:
        pass
    if piece:
        upload = await run_in_threadpool(uploads.append, upload, bytes(piece))
    return _answer(204, {"Upload-Offset": upload.offset_bytes})


@router.delete("/{upload_id}", status_code=204)
def delete_upload(upload: OwnUpload, jobs: AllJobs) -> Response:
    ResumableUploads(jobs.dispatcher).delete(upload)
    return _answer(204, {})


def _answer(status: int, headers: dict[str, object]) -> Response:
    given = {name: str(value) for name, value in headers.items()}
    return Response(status_code=status, headers=given | {"Tus-Resumable": "1.0.0", "Cache-Control": "no-store"})


def _file_name(metadata: str) -> str:
    encoded = dict(pair.strip().partition(" ")[::2] for pair in metadata.split(",")).get("filename", "")
    try:
        return base64.b64decode(encoded, validate=True).decode(errors="replace")
    except ValueError:
        raise KeyclipError("bad_upload", "In Upload-Metadata, give `filename` in Base64.") from None
