"""JSON over HTTP to one server, with the retries of OpenAI's client, and errors in our words."""

import os
import re
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
import openai

from suitesmith.errors import SuitesmithError
from suitesmith.lm.backends.settings import Backend

T = TypeVar("T")

KEY_VARIABLE = "SUITESMITH_API_KEY"
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum (context|model length)|prompt is too long", re.I
)
_GREETING_SECONDS = 10.0


class ServerError(SuitesmithError):
    """The server failed. Never counted for or against a model."""


class RefusedError(ServerError):
    """The server found something wrong with the request."""


class TooLongError(RefusedError):
    """The request does not fit the model's context."""


class Connection:
    """Threads may share it."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.endpoint = str(backend.endpoint).rstrip("/")
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not self._key and urlsplit(self.endpoint).hostname == "api.openai.com":
            self._key = os.environ.get("OPENAI_API_KEY", "").strip()  # It is for no other host.
        if not (self._key.isascii() and self._key.isprintable()):
            raise ServerError(f"{KEY_VARIABLE} holds a character that no key has")
        self._client = openai.OpenAI(
            base_url=self.endpoint,
            api_key=self._key or "none",
            timeout=backend.timeout,
            max_retries=backend.retries,
            http_client=openai.DefaultHttpxClient(event_hooks={"response": [_mark_overflow]}),
        )

    def greeting(self, url: str) -> str:
        """The page at `url`; empty if there is none."""
        timeout = min(self._backend.timeout, _GREETING_SECONDS)
        options: Any = {"max_retries": 0, "timeout": timeout, "follow_redirects": False}
        try:
            return self._client.get(url, cast_to=str, options=options)
        except openai.APIError:
            return ""

    def post(self, url: str, body: dict[str, Any], answer: type[T]) -> T:
        try:
            text = self._client.post(url, body=body, cast_to=str)
        except openai.APITimeoutError:
            raise self.error(f"gave no answer in {self._backend.timeout:g} seconds") from None
        except openai.APIConnectionError:
            raise self.error("cannot be reached; is it running?") from None
        except openai.APIStatusError as error:
            text, status, kind = error.response.text, error.status_code, ServerError
            if status in (400, 413, 422):
                kind = TooLongError if status == 413 or _OVERFLOW.search(text) else RefusedError
            hint = f" (the key is read from {KEY_VARIABLE})" if status in (401, 403) else ""
            raise self.error(f"answered {status}{hint}: {text}", kind) from None
        try:
            return msgspec.json.decode(text, type=answer)
        except msgspec.DecodeError:  # Some servers send an error under status 200.
            kind = TooLongError if _OVERFLOW.search(text) else ServerError
            raise self.error(f"sent no completion: {text}", kind) from None

    def error(self, what: str, kind: type[ServerError] = ServerError) -> ServerError:
        what = what.replace(self._key, "<key>") if self._key else what  # Some servers echo it.
        return kind(f"the model server at {self.endpoint} {what[:500]}")

    def close(self) -> None:
        self._client.close()


def _mark_overflow(response: Any) -> None:
    """Some servers report a full context as their own fault, which the client would retry."""
    if response.status_code >= 500 and _OVERFLOW.search(str(response.read())):
        response.status_code = 400
