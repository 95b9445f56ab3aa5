"""Any OpenAI-compatible server, through the official client."""

import asyncio
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
import openai
from msgspec import Meta, Struct

from suitesmith.cache import Cache, content_key
from suitesmith.errors import SuitesmithError
from suitesmith.lm.backends.endings import end_of_code, without_thinking
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Completion, Decoding, Request
from suitesmith.progress import say, track
from suitesmith.records.reply import Finish

KEY_VARIABLE = "SUITESMITH_API_KEY"

_NEUTRAL = {"top_p": 1.0, "frequency_penalty": 0.0, "presence_penalty": 0.0}
_NEUTRAL_LOCAL = {"top_k": 0, "min_p": 0.0, "repetition_penalty": 1.0, "repeat_penalty": 1.0}
"""Beyond OpenAI's API. Local servers would otherwise apply defaults of their own."""
_OPTIONAL = (*_NEUTRAL, *_NEUTRAL_LOCAL, "chat_template_kwargs", "seed", "max_tokens")
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum (context|model length)|prompt is too long", re.I
)


class ServerError(SuitesmithError):
    """The server failed. Never counted for or against a model."""


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message | None = None
    text: str | None = None
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Answer(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None


class ServerModel:
    def __init__(self, name: str, backend: Backend) -> None:
        self._name, self._backend = name, backend
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not self._key and urlsplit(str(backend.endpoint)).hostname == "api.openai.com":
            self._key = os.environ.get("OPENAI_API_KEY", "").strip()  # It is for no other host.
        self._refused: set[str] = set()

    def complete(self, requests: Sequence[Request], decoding: Decoding) -> list[Completion]:
        keys = [content_key(self._backend.endpoint, self._name, r, decoding) for r in requests]
        with closing(Cache("server-replies", Completion)) as cache:
            done = {key: found for key in keys if (found := cache.get(key)) is not None}
            missing = {key: r for key, r in zip(keys, requests, strict=True) if key not in done}
            answers = self._ask_all(missing, decoding)
            for key, completion in track(answers, "generating", total=len(missing)):
                done[key] = completion
                if completion.finish != "prompt_too_long":  # The server may be given more room.
                    cache.put(key, completion)
        return [done[key] for key in keys]

    def _ask_all(
        self, requests: dict[str, Request], decoding: Decoding
    ) -> Iterator[tuple[str, Completion]]:
        """In the order in which they arrive. After a fault, those under way are still collected."""
        waiting = list(requests.items())[::-1]
        running: dict[asyncio.Task[Completion], str] = {}
        faults: list[BaseException] = []
        client = openai.AsyncOpenAI(
            base_url=self._backend.endpoint,
            api_key=self._key or "none",
            timeout=self._backend.timeout,
            max_retries=self._backend.retries,
            http_client=openai.DefaultAsyncHttpxClient(event_hooks={"response": [_mark_overflow]}),
        )
        with asyncio.Runner() as loop:
            try:
                while running or (waiting and not faults):
                    while waiting and not faults and len(running) < self._backend.concurrency:
                        key, request = waiting.pop()
                        asking = self._ask(client, request, decoding)
                        running[loop.get_loop().create_task(asking)] = key
                    over, _ = loop.run(asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))
                    for task in over:
                        key = running.pop(task)
                        if fault := task.exception():
                            faults.append(fault)
                        else:
                            yield key, task.result()
            finally:
                for task in running:
                    task.cancel()
                loop.run(client.close())
        if faults:
            raise faults[0]

    async def _ask(
        self, client: openai.AsyncOpenAI, request: Request, decoding: Decoding
    ) -> Completion:
        body, started = self._body(request, decoding), time.monotonic()
        api: Any = client.completions if "prompt" in body else client.chat.completions
        required = {key: body[key] for key in ("model", "prompt", "messages") if key in body}
        try:
            response = await api.with_raw_response.create(**required, extra_body=body)
        except openai.APITimeoutError:
            raise self._error(f"gave no answer in {self._backend.timeout:g} seconds") from None
        except openai.APIConnectionError:
            raise self._error("cannot be reached; is it running?") from None
        except openai.APIStatusError as error:
            text, status = error.response.text, error.status_code
            if status in (400, 422) and self._learn_refusals(text, body):
                return await self._ask(client, request, decoding)
            if status in (400, 413, 422) and _OVERFLOW.search(text):
                return Completion("", "prompt_too_long")
            hint = f" (the key is read from {KEY_VARIABLE})" if status in (401, 403) else ""
            raise self._error(f"answered {status}{hint}: {text}") from None
        try:
            answer = msgspec.json.decode(response.content, type=_Answer)
        except msgspec.DecodeError:
            if _OVERFLOW.search(response.text):
                return Completion("", "prompt_too_long")
            raise self._error(f"sent no completion: {response.text}") from None
        return _completion(answer, request, decoding, time.monotonic() - started)

    def _body(self, request: Request, decoding: Decoding) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        body = _NEUTRAL | _NEUTRAL_LOCAL | {"model": self._name, limit: decoding.max_new_tokens}
        body |= {"temperature": decoding.temperature, "seed": request.seed}
        if isinstance(request.prompt, str):
            body["prompt"] = request.prompt + request.prefill
        else:
            messages = msgspec.to_builtins(request.prompt)
            if request.prefill:  # The API has no way to begin a reply, so we can only ask.
                messages[-1]["content"] += f"\n\nBegin your reply with:\n{request.prefill}"
            body["messages"] = list(messages)
            body["chat_template_kwargs"] = {"enable_thinking": decoding.thinking}
        return {key: value for key, value in body.items() if key not in self._refused}

    def _learn_refusals(self, complaint: str, body: dict[str, Any]) -> bool:
        """Stop sending the settings that the server says it does not know."""
        if not re.search(
            r"unsupported|not supported|unrecogni|unknown|unexpected", complaint, re.I
        ):
            return False
        named = {key for key in _OPTIONAL if key in body and re.search(rf"\b{key}\b", complaint)}
        if new := sorted(named - self._refused):
            say(f"{self._backend.endpoint} does not take {', '.join(new)}")
        self._refused |= named
        return bool(named)

    def _error(self, what: str) -> ServerError:
        what = what.replace(self._key, "<key>") if self._key else what  # Some servers echo it.
        return ServerError(f"the model server at {self._backend.endpoint} {what[:500]}")


async def _mark_overflow(response: Any) -> None:
    """Some servers report a full context as their own fault, which the client would retry."""
    if response.status_code >= 500 and _OVERFLOW.search(str(await response.aread())):
        response.status_code = 400


def _completion(answer: _Answer, request: Request, decoding: Decoding, took: float) -> Completion:
    choice, usage = answer.choices[0], answer.usage or _Usage()
    said: str | None
    if isinstance(request.prompt, str):
        sent, said = request.prompt, request.prefill + (choice.text or "")
    else:
        sent = " ".join(message.content for message in request.prompt)
        said = choice.message.content if choice.message else None
    if 0 < usage.prompt_tokens < len(sent.split()):  # Fewer tokens than words: it cut the prompt.
        return Completion("", "prompt_too_long")
    text = said and without_thinking(said)
    finish: Finish = "length" if choice.finish_reason == "length" else "stop"
    if text is None or (not text and finish == "length"):
        finish = "no_content"
    elif decoding.stop_at_fence and (end := end_of_code(text)):
        text, finish = text[:end], "stop"
    return Completion(text or "", finish, usage.prompt_tokens, usage.completion_tokens, took)
