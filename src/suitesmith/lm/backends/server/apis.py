"""The OpenAI and Ollama APIs: how each names its settings and lays out its response."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, NamedTuple, Protocol

from msgspec import Meta, Struct

from suitesmith.lm.backends.server.connection import Connection
from suitesmith.lm.backends.server.faults import ServerError, TooLongError, TransientError
from suitesmith.lm.chat import Decoding, Request

Fields = dict[str, Any]

_ENDED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls")
_CUT_OFF = ("length", "model_length", "max_tokens", "repetition")
_CAP_FIELDS = ("max_tokens", "max_completion_tokens")
_BLAMES_THE_CAP = re.compile(r"requested|max_(completion_)?tokens", re.IGNORECASE)
_CONTEXT_SIZE = re.compile(r"(?:context length (?:is|of) |max_model_len=(?:\w+=)?)(\d+)")


class Answer(NamedTuple):
    text: str | None
    """None if the server sent only reasoning."""
    cut_off: bool
    prompt_tokens: int
    tokens: int


class Api(Protocol):
    def settings(self, request: Request, decoding: Decoding) -> dict[str, list[Fields]]:
        """Map each setting to its spellings: the request fields that servers may know it by.

        `seed` has the spellings `{"seed": 1}` and `{"random_seed": 1}`. The token cap comes first,
        then the rest by importance: of two settings that conflict, the earlier is sent.
        """

    def ask(self, fields: Fields) -> Answer:
        """Send one request. `fields` has `model`, the settings, and `messages` or `prompt`."""


def choose_api(connection: Connection, requests: Sequence[Request], decoding: Decoding) -> Api:
    root = connection.endpoint.removesuffix("/v1")
    if connection.get_text(f"{root}/").strip() == "Ollama is running":
        return Ollama(connection, root, _context_for(requests, decoding))
    return OpenAi(connection)


def _is_cut_off(connection: Connection, reason: str | None) -> bool:
    """Whether the reply hit the token cap. Raise if the server aborted it."""
    reason = (reason or "stop").lower()
    if reason not in _ENDED + _CUT_OFF:
        kind = ServerError if reason.startswith("content_filter") else TransientError
        raise connection.error(f"broke off a reply, giving the reason `{reason}`", kind)
    return reason in _CUT_OFF


def _sampling(decoding: Decoding) -> Fields:
    """Build the sampling fields. Neutral values are sent too, to override a server's defaults."""
    return {
        "temperature": decoding.temperature,
        "top_p": decoding.top_p,
        "frequency_penalty": 0.0,
        "presence_penalty": 0.0,
        "min_p": 0.0,
        "repeat_penalty": 1.0,
    }


class _Chunk(Struct):
    text: str = ""


class _OpenAiMessage(Struct):
    content: str | list[_Chunk] | None = None
    """A list from Mistral's reasoning models, whose thinking chunks have no `text`."""


class _OpenAiChoice(Struct):
    message: _OpenAiMessage | None = None
    text: str | None = None
    finish_reason: str | None = None


class _OpenAiUsage(Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _OpenAiAnswer(Struct):
    choices: Annotated[list[_OpenAiChoice], Meta(min_length=1)]
    usage: _OpenAiUsage | None = None
    error: None = None
    """Typed as None so that a response with both choices and an error fails to decode."""


class OpenAi:
    """OpenAI's API, with the extra fields of vLLM, llama.cpp, mlx-lm and Mistral."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def settings(self, request: Request, decoding: Decoding) -> dict[str, list[Fields]]:
        cap, chat = decoding.max_new_tokens, not isinstance(request.prompt, str)
        # Local servers may silently ignore `max_completion_tokens`, so it is tried second.
        spellings: dict[str, list[Fields]] = {
            "max_tokens": [{"max_tokens": cap}, {"max_completion_tokens": cap}]
        }
        if chat and not decoding.thinking:
            spellings["reasoning_effort"] = [{"reasoning_effort": "none"}]
        if chat:
            template = {"enable_thinking": decoding.thinking}
            spellings["chat_template_kwargs"] = [{"chat_template_kwargs": template}]
        spellings |= {name: [{name: value}] for name, value in _sampling(decoding).items()}
        return spellings | {
            "repetition_penalty": [{"repetition_penalty": 1.0}],
            "top_k": [{"top_k": 0}, {"top_k": -1}],
            "seed": [{"seed": request.seed}, {"random_seed": request.seed}],
        }

    def ask(self, fields: Fields) -> Answer:
        try:
            return self._post(fields)
        except TooLongError as refusal:
            if not _BLAMES_THE_CAP.search(str(refusal)):
                raise
            return self._post_with_lower_cap(fields, str(refusal))

    def _post_with_lower_cap(self, fields: Fields, refusal: str) -> Answer:
        """Retry with a lower token cap: vLLM refuses if the prompt plus the cap exceed the context.

        Some versions report only a lower bound on the prompt's length, so measure it by asking for
        a one-token reply. That request fails if the prompt itself is too long.
        """
        caps = [name for name in _CAP_FIELDS if name in fields]
        prompt_tokens = self._post(fields | dict.fromkeys(caps, 1)).prompt_tokens
        if (context := _CONTEXT_SIZE.search(refusal)) and prompt_tokens:
            room = max(int(context[1]) - prompt_tokens - 1, 1)
            with suppress(TooLongError):
                return self._post(fields | dict.fromkeys(caps, room))
        raise ServerError(f"{refusal}\nThe prompt fits, so lower the token cap")

    def _post(self, fields: Fields) -> Answer:
        path = "completions" if "prompt" in fields else "chat/completions"
        answer = self._connection.post(f"{self._connection.endpoint}/{path}", fields, _OpenAiAnswer)
        choice, usage = answer.choices[0], answer.usage or _OpenAiUsage()
        text = choice.message.content if choice.message else choice.text
        if isinstance(text, list):
            text = "".join(chunk.text for chunk in text)
        cut_off = _is_cut_off(self._connection, choice.finish_reason)
        return Answer(text, cut_off, usage.prompt_tokens, usage.completion_tokens)


class _OllamaMessage(Struct):
    content: str = ""


class _OllamaAnswer(Struct):
    done: bool
    message: _OllamaMessage | None = None
    response: str = ""
    done_reason: str = "stop"
    prompt_eval_count: int = 0
    eval_count: int = 0


class Ollama:
    """Ollama's native API. Ollama's OpenAI-compatible API can't set the context size, silently
    truncates long prompts, and puts even plain text through the chat template."""

    _NOT_OPTIONS = ("model", "messages", "prompt", "think", "keep_alive", "format")

    def __init__(self, connection: Connection, root: str, context: int) -> None:
        self._connection, self._root, self._context = connection, root, context

    def settings(self, request: Request, decoding: Decoding) -> dict[str, list[Fields]]:
        values = {"num_predict": decoding.max_new_tokens, "think": decoding.thinking}
        values |= _sampling(decoding) | {"top_k": 0, "seed": request.seed}
        return {name: [{name: value}] for name, value in values.items()}

    def ask(self, fields: Fields) -> Answer:
        body = {key: value for key, value in fields.items() if key in self._NOT_OPTIONS}
        options = {key: value for key, value in fields.items() if key not in body}
        body |= {"options": {"num_ctx": self._context} | options}
        body |= {"stream": False, "truncate": False, "shift": False}
        path, raw = ("generate", {"raw": True}) if "prompt" in body else ("chat", {})
        answer = self._connection.post(f"{self._root}/api/{path}", body | raw, _OllamaAnswer)
        text = answer.message.content if answer.message else answer.response
        cut_off = _is_cut_off(self._connection, answer.done_reason if answer.done else "abort")
        return Answer(text, cut_off, answer.prompt_eval_count, answer.eval_count)


def _context_for(requests: Sequence[Request], decoding: Decoding) -> int:
    """A context size that fits the longest prompt, at two bytes a token, plus its reply.

    It is a power of two from 4096 up, because Ollama reloads the model whenever the size changes.
    """
    longest = max(len(request.text.encode()) for request in requests)
    return 1 << max(12, math.ceil(math.log2(longest // 2 + decoding.max_new_tokens)))
