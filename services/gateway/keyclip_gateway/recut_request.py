"""Reads a re-cut's changes of options, from JSON or from a form."""

import json
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from fastapi import Request

from keyclip.errors import KeyclipError
from keyclip.options import ClipEdit, Options
from keyclip.transcripts.sentence_edits import SentenceEdit
from keyclip_gateway.music_part import MUSIC_FIELD
from keyclip_gateway.transcript_parts import TRANSCRIPT_FIELDS
from keyclip_gateway.uploads import MAX_TEXT_BYTES, FilePart, Form, receive_form, text_too_long

OPTION_FIELDS: dict[str, Any] = Options.model_json_schema()["properties"]
# A reference to the clip's own schema would dangle in the OpenAPI document.
OPTION_FIELDS["clips"]["anyOf"][0]["items"] = ClipEdit.model_json_schema()
OPTION_FIELDS["sentences"]["items"] = SentenceEdit.model_json_schema()
_JSON_FIELDS = OPTION_FIELDS | {
    "webhook_url": {"type": "string"},
    "without": {"type": "integer", "description": "Leave out this one of several videos, counted from 0."},
}
_FILE_FIELDS = TRANSCRIPT_FIELDS | MUSIC_FIELD
OPTION_FIELDS |= _FILE_FIELDS
_BODY, _FORM = ({"schema": {"type": "object", "properties": _JSON_FIELDS | files}} for files in ({}, _FILE_FIELDS))
CHANGES_DESCRIPTION = {"requestBody": {"content": {"application/json": _BODY, "multipart/form-data": _FORM}}}
_MOST_FILES_GB = 0.1

_HOW_TO_SEND = 'Send the options to change as form fields, or as a JSON object such as {"duration": 30}.'


class Changes(NamedTuple):
    fields: Mapping[str, object]
    files: Sequence[tuple[FilePart, bytes]] = ()
    """Transcripts and music."""


async def receive_changes(request: Request) -> Changes:
    kind = request.headers.get("content-type", "").lower()
    if not kind.startswith("multipart/form-data"):
        return Changes(await _receive_fields(request, kind))
    contents: list[BytesIO] = []

    def create(part: FilePart) -> BytesIO:
        if part.field == "file":
            raise KeyclipError("invalid_option", f"A re-cut takes no video. {_HOW_TO_SEND}")
        contents.append(BytesIO())
        return contents[-1]

    form = await receive_form(request, create, _MOST_FILES_GB)
    return Changes(
        form.values, [(part, content.getvalue()) for part, content in zip(form.files, contents, strict=True)]
    )


async def _receive_fields(request: Request, kind: str) -> Mapping[str, object]:
    body = bytearray()
    async for data in request.stream():
        if len(body := body + data) > MAX_TEXT_BYTES:
            raise text_too_long("this body")
    text = body.decode("utf-8-sig", errors="replace").strip()
    # curl labels whatever follows -d as a form.
    if "json" not in kind and not text.startswith(("{", "[")):
        return Form(parse_qs(text, keep_blank_values=True), []).values
    try:
        if isinstance(changes := json.loads(text or "{}"), dict):
            return changes
    except ValueError, RecursionError:
        pass
    raise KeyclipError("invalid_option", f"The body is no JSON object. {_HOW_TO_SEND}")
