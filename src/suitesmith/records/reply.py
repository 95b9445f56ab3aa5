"""What a model wrote for a task."""

from typing import Literal

from msgspec import Struct

Finish = Literal["stop", "length", "loop", "prompt_too_long", "no_content"]
"""Why a reply ended. `stop`: by itself, or at its closing code fence. `length`: at the token cap.
`loop`: it kept repeating itself. For the other two, see `EMPTY_BECAUSE`."""

EMPTY_BECAUSE: dict[Finish, str] = {
    "prompt_too_long": "the prompt does not fit the model's context",
    "no_content": "the model wrote nothing but reasoning; raise its token cap or turn thinking off",
}


class Reply(Struct, frozen=True, kw_only=True):
    """One reply to a task. It holds no timing, so that the same run writes the same bytes."""

    id: str
    sample: int = 0
    """The index of this reply among the task's replies, from 0."""
    reply: str
    """The whole text, with the prefill that began it."""
    prompt_tokens: int = 0
    tokens: int = 0
    """How many tokens the model generated."""
    finish: Finish = "stop"

    @property
    def cut_off(self) -> bool:
        return self.finish in ("length", "loop")
