"""Requests, completions and the `Model` protocol, which all back ends share."""

import random
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Literal, Protocol

from msgspec import Meta, Struct

from suitesmith.records.reply import Finish

Positive = Annotated[int, Meta(ge=1)]


class Message(Struct, frozen=True):
    role: Literal["system", "user", "assistant"]
    content: str


class Request(Struct, frozen=True):
    prompt: tuple[Message, ...] | str
    """A conversation for the model's chat template, or plain text to continue."""
    prefill: str = ""
    """Text that the reply must start with. If a server can't prefill, the prompt asks for it."""
    seed: int = 0
    """The sampling seed. It has no effect at temperature 0."""
    one_call: bool = False
    """For calls-only decoding: the prefill ends in a function name, and the reply stops at `)`."""

    @property
    def text(self) -> str:
        """The prompt and prefill as plain text, without the chat template."""
        if isinstance(self.prompt, str):
            return self.prompt + self.prefill
        return "\n".join([*(message.content for message in self.prompt), self.prefill])


class Decoding(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    max_new_tokens: Positive = 2048
    temperature: Annotated[float, Meta(ge=0)] = 0.0
    """0 is greedy. The model's own sampling defaults never apply."""
    top_p: Annotated[float, Meta(gt=0, le=1)] = 1.0
    """Sample among the likeliest tokens that together have this much probability."""
    samples: Positive = 1
    """How many replies to generate for each task."""
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    thinking: bool = False
    stop_at_fence: bool = True
    """End the reply with its first code block."""
    stop_in_loop: bool = True
    """End a reply that keeps repeating itself."""


class Completion(Struct, frozen=True):
    text: str
    """The reply, including the request's prefill and excluding any thinking."""
    finish: Finish = "stop"
    prompt_tokens: int = 0
    tokens: int = 0
    seconds: float = 0.0
    """This reply's share of the time that its batch took when it was first generated."""
    left_out: tuple[str, ...] = ()
    """The sampling settings that a server refused."""


class Model(Protocol):
    def complete(self, requests: Sequence[Request], decoding: Decoding) -> list[Completion]:
        """Return a completion for each request, in order. One large call is faster than many."""


def one_run(model: Model) -> AbstractContextManager[None]:
    """Keep a server's replies until the block succeeds, so an interrupted block can reuse them."""
    run: AbstractContextManager[None] = getattr(model, "one_run", nullcontext)()
    return run


def derived_seed(*parts: int) -> int:
    """Mix numbers into one 31-bit seed, a size that all servers accept. All zeros give 0."""
    return random.Random(str(parts)).getrandbits(31) if any(parts) else 0
