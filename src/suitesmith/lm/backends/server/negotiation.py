"""Finding which settings a server accepts, by probing it with a short prompt that has no user code.

Error messages differ between servers and versions, so no setting is chosen from their text.
"""

import re
from collections.abc import Mapping
from contextlib import closing, suppress
from datetime import date
from typing import Literal, NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from suitesmith.cache import Cache, content_key
from suitesmith.lm.backends.endings import without_thinking
from suitesmith.lm.backends.server.apis import Answer, Api, Fields
from suitesmith.lm.backends.server.faults import RefusedError, Retrier
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding, Message, Request

PrefillStyle = Literal["continue_final_message", "prefix"]
"""The field that asks a server to continue a prefill: vLLM's or Mistral's.

vLLM's field also suits servers that continue a final assistant message without being asked.
"""

_CHAT_PROBE = Request((Message("user", "Reply with the one word OK."),))
_PLAIN_PROBE = Request("1, 2, 3,")
_CHAT_PROBE_TOKENS = 256
"""The probe's token cap. A reasoning model may refuse a cap too low to think in."""


class Dialect(NamedTuple):
    """The settings and prefill style that one model on one server accepts."""

    spellings: Mapping[str, int]
    """For each accepted setting, the index of its spelling in `Api.settings`."""
    left_out: tuple[str, ...] = ()
    """The settings that the server refuses."""
    prefill_style: PrefillStyle | None = None
    opens_thinking: bool = False
    """Whether the chat template writes `<think>`, so that replies start inside the thinking."""


class ServerClient:
    def __init__(self, api: Api, name: str, backend: Backend) -> None:
        self._api, self._name, self._backend = api, name, backend
        self._retrier = Retrier(backend)

    def ask(
        self, request: Request, decoding: Decoding, dialect: Dialect, *, alone: bool = True
    ) -> Answer:
        fields = {"model": self._name} | _prompt_fields(request, dialect.prefill_style)
        settings = self._api.settings(request, decoding)
        for name, index in dialect.spellings.items():
            fields |= settings[name][index]
        fields |= self._backend.fields  # The user's fields override ours.
        sent = {key: value for key, value in fields.items() if value is not None}
        return self._retrier.call(lambda: self._api.ask(sent), alone=alone)

    def negotiate(self, like: Request, decoding: Decoding) -> Dialect:
        """Find the dialect for requests of the same kind as `like`, usually in 1 or 3 probes."""
        chat = not isinstance(like.prompt, str)
        probe = _CHAT_PROBE if chat else _PLAIN_PROBE
        cap = min(decoding.max_new_tokens, _CHAT_PROBE_TOKENS if chat else 1)
        decoding = replace(decoding, max_new_tokens=cap)
        dialect = Dialect(dict.fromkeys(self._api.settings(probe, decoding), 0))
        try:
            answer = self.ask(probe, decoding, dialect)
        except RefusedError as refusal:
            dialect, answer = self._after_refusal(probe, decoding, str(refusal))
        text = answer.text or ""
        opened = "<think>" not in text and without_thinking(text) != text
        if chat and like.prefill and not (decoding.thinking or opened):
            dialect = dialect._replace(
                prefill_style=self._find_prefill_style(probe, decoding, dialect, answer)
            )
        return dialect._replace(opens_thinking=opened)

    def _after_refusal(
        self, probe: Request, decoding: Decoding, refusal: str
    ) -> tuple[Dialect, Answer]:
        """Find which settings the server accepts, reusing today's cached result if it still works.

        Trying each setting takes about fifteen requests, which may be much of a daily quota.
        """
        settings = self._api.settings(probe, decoding)
        named = sorted(settings.keys() & re.findall(r"\w+", refusal))
        server = self._backend.endpoint, self._name, self._backend.fields
        key = content_key(server, settings, named, date.today())
        with closing(Cache("server-terms", Dialect)) as cache:
            if known := cache.get(key):
                with suppress(RefusedError):
                    return known, self.ask(probe, decoding, known)
            dialect, answer = self._one_by_one(probe, decoding)
            cache.put(key, dialect)
        return dialect, answer

    def _one_by_one(self, probe: Request, decoding: Decoding) -> tuple[Dialect, Answer]:
        """Find the accepted settings by adding one at a time to those accepted so far."""
        accepted: dict[str, int] = {}
        settings = self._api.settings(probe, decoding)
        for name, spellings in settings.items():
            refusals = []
            for index in range(len(spellings)):
                try:
                    answer = self.ask(probe, decoding, Dialect(accepted | {name: index}))
                except RefusedError as refusal:
                    refusals.append(str(refusal))
                else:
                    accepted[name] = index
                    break
            if not accepted:  # Even the token cap alone was refused, so no setting is to blame.
                raise RefusedError("\n".join(dict.fromkeys(refusals)))
        return Dialect(accepted, tuple(name for name in settings if name not in accepted)), answer

    def _find_prefill_style(
        self, probe: Request, decoding: Decoding, dialect: Dialect, plain: Answer
    ) -> PrefillStyle | None:
        """Find the style in which the server continues a prefill; None if it cannot.

        A one-token prefill must add exactly one prompt token. A server that silently ends the turn
        and starts another adds several.
        """
        styles: tuple[PrefillStyle, ...] = get_args(PrefillStyle)
        for style in styles:
            try:
                answer = self.ask(
                    replace(probe, prefill="A"), decoding, dialect._replace(prefill_style=style)
                )
            except RefusedError:
                continue
            if plain.prompt_tokens and answer.prompt_tokens == plain.prompt_tokens + 1:
                return style
        return None


def _prompt_fields(request: Request, prefill_style: PrefillStyle | None) -> Fields:
    if isinstance(request.prompt, str):
        return {"prompt": request.prompt + request.prefill}
    messages = list(msgspec.to_builtins(request.prompt))
    if not request.prefill:
        return {"messages": messages}
    if prefill_style is None:
        messages[-1]["content"] += f"\n\nBegin your reply with:\n{request.prefill}"
        return {"messages": messages}
    unfinished = {"role": "assistant", "content": request.prefill}
    if prefill_style == "prefix":
        return {"messages": [*messages, unfinished | {"prefix": True}]}
    return {
        "messages": [*messages, unfinished],
        "continue_final_message": True,
        "add_generation_prompt": False,
    }
