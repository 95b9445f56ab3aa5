"""Prompt templates, which turn a task into a request for both training and generation."""

import tomllib
from pathlib import Path
from string import Template
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from suitesmith.errors import InputError
from suitesmith.lm.chat import Decoding, Message, Positive, Request
from suitesmith.records.example import Example
from suitesmith.records.task import Task
from suitesmith.suites.fences import fenced

PLACEHOLDERS = ("code", "source", "module", "function")


class Shot(Struct, frozen=True, forbid_unknown_fields=True):
    """A few-shot example: some code and its tests."""

    function: str
    source: str
    tests: str


class Calls(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The settings of a calls-only prompt."""

    count: Positive = 10
    """How many calls to sample for one reply."""
    temperature: Annotated[float, Meta(gt=0)] = 1.0
    """The sampling temperature, unless `decoding.temperature` is above 0 and overrides it."""
    max_tokens: Positive = 40
    """The token cap for one call. A longer call is dropped."""

    def decoding(self, general: Decoding) -> Decoding:
        """Build the settings for sampling one call. Never greedy, which would repeat a call."""
        return Decoding(
            max_new_tokens=min(self.max_tokens, general.max_new_tokens),
            temperature=general.temperature or self.temperature,
            top_p=general.top_p,
            thinking=general.thinking,
            stop_at_fence=False,
        )


class Prompt(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A prompt template, as read from a TOML file.

    `system`, `user` and `prefill` may use `$source`, `$code` (the source in a code fence),
    `$module` and `$function` (`*` for a whole module).
    """

    user: str
    system: str = ""
    examples: tuple[Shot, ...] = ()
    prefill: str = ""
    chat: bool = True
    """When false, the model continues `user` as plain text."""
    calls: Calls | None = None
    """When given, the model writes only the arguments of calls: see `lm/calls.py`."""

    def __post_init__(self) -> None:
        for key in ("system", "user", "prefill"):
            template = Template(getattr(self, key))
            if not template.is_valid() or set(template.get_identifiers()) - set(PLACEHOLDERS):
                raise ValueError(
                    f"`{key}` may use only ${', $'.join(PLACEHOLDERS)}; write $$ for a dollar sign"
                )
        if not self.chat and (self.system or self.examples):
            raise ValueError("with `chat = false` there is no `system` and no `examples`")
        if not {"code", "source"} & set(Template(self.user).get_identifiers()):
            raise ValueError("`user` must show the code, with $code or $source")
        if self.calls and not self.prefill.endswith(("$function", "${function}")):
            raise ValueError("with `[calls]`, `prefill` must end in $function, with no bracket")

    def request(self, task: Task, *, seed: int = 0) -> Request:
        if (one_call := self.calls is not None) and not task.function:
            raise InputError(f"a calls-only prompt needs a function, and {task.id} names none")
        question, prefill = _fill(self.user, task), _fill(self.prefill, task)
        if not self.chat:
            return Request(question, prefill, seed, one_call)
        messages = [Message("system", _fill(self.system, task))] if self.system else []
        for shot in self.examples:
            shown = Task(id="", source=shot.source, function=shot.function)
            messages.append(Message("user", _fill(self.user, shown)))
            messages.append(Message("assistant", fenced(shot.tests)))
        return Request((*messages, Message("user", question)), prefill, seed, one_call)

    def target(self, example: Example, *, reasoning: bool = False) -> str:
        """Format the example's tests as the reply that the model is trained to give."""
        if not self.chat:
            return example.tests
        suite = fenced(example.tests, example.language)
        if reasoning and (explanation := example.reasoning.strip()):
            return f"{explanation}\n\n{suite}"
        return suite


def load_prompt(path: Path, *, prefill: str = "") -> Prompt:
    """Read a prompt's TOML file. `prefill` is the default if the file sets none."""
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return msgspec.convert({"prefill": prefill} | fields, Prompt)
    except OSError as error:
        raise InputError(f"cannot read the prompt {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from None


def _fill(template: str, task: Task) -> str:
    return Template(template).substitute(
        code=fenced(task.source, task.language),
        source=task.source,
        module=task.module,
        function=task.function or "*",
    )
