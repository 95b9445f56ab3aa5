"""JSON over HTTP to one server, with failures raised as `ServerError`."""

import os
import re
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2
import msgspec

from suitesmith.lm.backends.server.faults import ServerError, TransientError, error_class
from suitesmith.lm.backends.settings import Backend

T = TypeVar("T")
E = TypeVar("E", bound=ServerError)

KEY_VARIABLE = "SUITESMITH_API_KEY"
_OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_THIS_MACHINE = re.compile(r"localhost|127(\.\d+){3}|0\.0\.0\.0|::1")
_GET_SECONDS = 10.0


class Connection:
    """A thread-safe HTTP client. It follows no redirects, so code and key stay at the endpoint."""

    def __init__(self, backend: Backend) -> None:
        self._timeout = backend.timeout
        self.endpoint = str(backend.endpoint).rstrip("/")
        address = urlsplit(self.endpoint)
        self._key, headers = _header_from_env(KEY_VARIABLE), {}
        if (address.scheme, address.hostname) == ("https", "api.openai.com"):
            self._key = self._key or _header_from_env("OPENAI_API_KEY")
            headers = {header: _header_from_env(name) for header, name in _OPENAI_HEADERS.items()}
        headers["Authorization"] = f"Bearer {self._key or 'none'}"
        # Bypass proxies for localhost: a client with its own transport ignores HTTP_PROXY etc.
        direct = _THIS_MACHINE.fullmatch(address.hostname or "")
        try:
            self._client = httpx2.Client(
                headers={header: value for header, value in headers.items() if value},
                timeout=backend.timeout,
                transport=httpx2.HTTPTransport() if direct else None,
            )
        except (ImportError, ValueError, OSError, httpx2.InvalidURL) as error:
            raise ServerError(
                f"cannot use the environment's proxy or certificates: {error}"
            ) from None

    def get_text(self, url: str) -> str:
        """The body of the page at `url`; empty if the request fails."""
        try:
            return self._client.get(url, timeout=min(self._timeout, _GET_SECONDS)).text
        except httpx2.RequestError:
            return ""

    def post(self, url: str, body: dict[str, Any], answer: type[T]) -> T:
        try:
            response = self._client.post(url, json=body)
        except httpx2.ReadTimeout:
            what = f"gave no answer in {self._timeout:g} seconds"
            raise self.error(what, TransientError) from None
        except httpx2.RequestError as error:
            what = f"cannot be reached; is it running? ({error})"
            raise self.error(what, TransientError) from None
        if not response.is_success:
            raise self._response_error(response, response.status_code, _status_in_words(response))
        try:
            return msgspec.json.decode(response.text, type=answer)
        except msgspec.DecodeError:  # Some servers send an error under status 200.
            code = re.search(r'"code": ?([45]\d\d)\b', response.text)
            status = int(code[1]) if code else 200
            raise self._response_error(response, status, "sent no completion") from None

    def _response_error(self, response: httpx2.Response, status: int, what: str) -> ServerError:
        error = self.error(f"{what}: {response.text}", error_class(status, response.text))
        if isinstance(error, TransientError):
            error.retry_after = _retry_after(response)
        return error

    def error(self, what: str, kind: type[E]) -> E:
        what = what.replace(self._key, "<key>") if self._key else what  # Servers may echo the key.
        return kind(f"the model server at {self.endpoint} {what[:500]}")

    def close(self) -> None:
        self._client.close()


def _header_from_env(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise ServerError(f"{name} holds a character that no key has")
    return value


def _status_in_words(response: httpx2.Response) -> str:
    answered = f"answered {response.status_code}"
    if response.status_code in (401, 403):
        return f"{answered} (the key is read from {KEY_VARIABLE})"
    if response.has_redirect_location:
        return f"{answered} (it has moved to {response.headers['Location']})"
    return answered


def _retry_after(response: httpx2.Response) -> float | None:
    for header, per_second in ("Retry-After-Ms", 1000), ("Retry-After", 1):
        value = response.headers.get(header, "")
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value) and float(value) > 0:
            return float(value) / per_second
    return None
