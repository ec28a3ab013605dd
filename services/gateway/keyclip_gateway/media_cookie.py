"""The cookie with which a browser loads video and pictures, since `<video>` and `<img>` cannot send a header.

Browsers share cookies between a host's ports. So it holds no key, only a signed expiry time, and opens only the files
of a job whose id is known. Any gateway that has the key can check it. A browser that uses several keys keeps a
cookie for each, in slots that it names.
"""

import hmac
import re
import time
from collections.abc import Iterable, Mapping

NAME = "keyclip_media"
PATH = "/v1/jobs"
LIFETIME_S = 12 * 3600

_MEDIA_PATH = re.compile(rf"{PATH}/([^/]+)/(?:files|videos)/")
_TOKEN = re.compile(r"([0-9]{1,12})\.[0-9a-f]{64}")


def name(slot: str | None) -> str:
    return f"{NAME}_{slot}" if slot else NAME


def opened_job_id(method: str, path: str) -> str | None:
    """The job whose media a request reads, if it is one that the cookie is good for."""
    return media[1] if method == "GET" and (media := _MEDIA_PATH.match(path)) else None


def token(key: str, expires_at_s: int) -> str:
    return f"{expires_at_s}.{hmac.digest(key.encode(), f'{NAME} {expires_at_s}'.encode(), 'sha256').hex()}"


def signers(cookies: Mapping[str, str], keys: Iterable[str]) -> set[str]:
    found = (_signer(given, keys) for cookie_name, given in cookies.items() if cookie_name.startswith(NAME))
    return {key for key in found if key}


def _signer(given: str, keys: Iterable[str]) -> str | None:
    """The key that signed a token, unless the token has expired."""
    if not (parts := _TOKEN.fullmatch(given)) or (expires_at_s := int(parts[1])) < time.time():
        return None
    return next((key for key in keys if hmac.compare_digest(token(key, expires_at_s), given)), None)
