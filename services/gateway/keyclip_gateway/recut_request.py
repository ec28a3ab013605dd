"""Reads a re-cut's changes of options, from JSON or from a form."""

import json
from collections.abc import Mapping
from typing import Any, NoReturn
from urllib.parse import parse_qs

from fastapi import Request

from keyclip.errors import KeyclipError
from keyclip.options import ClipEdit, Options
from keyclip_gateway.uploads import MAX_TEXT_BYTES, Form, receive_form, text_too_long

OPTION_FIELDS: dict[str, Any] = Options.model_json_schema()["properties"]
# A reference to the clip's own schema would dangle in the OpenAPI document.
OPTION_FIELDS["clips"]["anyOf"][0]["items"] = ClipEdit.model_json_schema()
_BODY = {"schema": {"type": "object", "properties": OPTION_FIELDS | {"webhook_url": {"type": "string"}}}}
CHANGES_DESCRIPTION = {"requestBody": {"content": {"application/json": _BODY, "multipart/form-data": _BODY}}}

_HOW_TO_SEND = 'Send the options to change as form fields, or as a JSON object such as {"duration": 30}.'


async def receive_changes(request: Request) -> Mapping[str, object]:
    kind = request.headers.get("content-type", "").lower()
    if kind.startswith("multipart/form-data"):
        return (await receive_form(request, _refuse_file, max_gb=1)).values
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
    except (ValueError, RecursionError):
        pass
    raise KeyclipError("invalid_option", f"The body is no JSON object. {_HOW_TO_SEND}")


def _refuse_file() -> NoReturn:
    raise KeyclipError("invalid_option", f"A re-cut takes no video. {_HOW_TO_SEND}")
