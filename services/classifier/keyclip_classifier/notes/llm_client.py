"""Asks an OpenAI-compatible server, such as Ollama or llama.cpp, and never waits for longer than it is told to."""

import asyncio
import json
import re
from typing import Any

import httpx

from keyclip.settings import Settings

_MOST_ANSWER_BYTES = 1_000_000
_THOUGHTS = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class LlmError(Exception):
    """Its text ends a sentence about the server. It never holds the address, the key or the server's own words."""


class LlmClient:
    def __init__(self, url: str, settings: Settings) -> None:
        given = httpx.URL(url)
        self._url = given.copy_with(path=given.path.rstrip("/").removesuffix("/chat/completions") or "/v1")
        self._model, self.timeout_s = settings.llm_model, settings.llm_timeout_s
        key = settings.llm_api_key
        self._headers = {"Authorization": f"Bearer {key.get_secret_value().strip()}"} if key else {}

    def ask(self, prompt: str, most_tokens: int, timeout_s: float) -> str:
        """An answer that was cut off loses its unfinished sentence."""
        try:
            choice = asyncio.run(asyncio.wait_for(self._complete(prompt, most_tokens), timeout_s))["choices"][0]
            text = _THOUGHTS.sub("", choice["message"]["content"] or "")
        except TimeoutError:
            raise LlmError("did not answer in time (see KEYCLIP_LLM_TIMEOUT_S)") from None
        except httpx.HTTPStatusError as error:
            raise LlmError(f"answered with HTTP status {error.response.status_code}") from None
        except httpx.HTTPError:
            raise LlmError("could not be reached, or broke off") from None
        except ValueError, LookupError, TypeError, RecursionError:
            raise LlmError("did not answer as OpenAI's API does") from None
        if choice.get("finish_reason") == "length":
            text = text[: max(map(text.rfind, (". ", "\n", "\u3002"))) + 1]
        return text.strip()

    async def _complete(self, prompt: str, most_tokens: int) -> Any:
        # A proxy for the internet cannot reach this machine's own server, and should not see the transcript.
        uses_proxy = self._url.host not in _LOOPBACK
        async with httpx.AsyncClient(headers=self._headers, timeout=None, trust_env=uses_proxy) as client:
            self._model = self._model or (await self._call(client, "GET", "models"))["data"][0]["id"]
            messages = [{"role": "user", "content": prompt}]
            body = {"model": self._model, "messages": messages, "max_tokens": most_tokens, "temperature": 0}
            return await self._call(client, "POST", "chat/completions", body | {"stream": False})

    async def _call(self, client: httpx.AsyncClient, method: str, path: str, body: object = None) -> Any:
        async with client.stream(method, self._url.copy_with(path=f"{self._url.path}/{path}"), json=body) as response:
            response.raise_for_status()
            answer = bytearray()
            async for block in response.aiter_bytes():
                answer += block
                if len(answer) > _MOST_ANSWER_BYTES:
                    raise LlmError("gave an answer that was far too long")
        return json.loads(answer)


def load_llm(settings: Settings) -> LlmClient | None:
    return LlmClient(settings.llm_url.get_secret_value(), settings) if settings.llm_url else None
