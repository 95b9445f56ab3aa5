"""What callers ask of a model and what they get back, whatever runs it."""

from collections.abc import Sequence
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
    """The start of the reply. A chat server can only be asked to begin so."""
    seed: int = 0
    """Matters only above temperature 0."""


class Decoding(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    max_new_tokens: Positive = 2048
    temperature: Annotated[float, Meta(ge=0)] = 0.0
    """0 is greedy. No other sampling setting applies, whatever the model's own defaults."""
    thinking: bool = False
    stop_at_fence: bool = True
    """End the reply with its first code block."""
    stop_in_loop: bool = True
    """End a reply that keeps repeating itself."""


class Completion(Struct, frozen=True):
    text: str
    """Starts with the request's prefill. Thinking is left out."""
    finish: Finish = "stop"
    prompt_tokens: int = 0
    tokens: int = 0
    seconds: float = 0.0
    """This reply's share of the time that its batch took when it was first generated."""


class Model(Protocol):
    def complete(self, requests: Sequence[Request], decoding: Decoding) -> list[Completion]:
        """One completion for each request, in order. Many at once are much cheaper."""
