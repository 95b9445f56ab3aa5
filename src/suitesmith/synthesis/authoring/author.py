"""The loop's policy for `write --model`: ask for a draft, then about failures, then survivors."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.lm import models
from suitesmith.lm.backends.settings import Device
from suitesmith.lm.chat import Completion, Decoding, Message, Request
from suitesmith.progress import counted
from suitesmith.runner import Each
from suitesmith.runner.secrets import Secrets, find_secrets
from suitesmith.sandbox import Sandbox
from suitesmith.synthesis.authoring import questions
from suitesmith.synthesis.authoring.calls import draft_calls
from suitesmith.synthesis.authoring.draft import SuiteDraft
from suitesmith.synthesis.authoring.excerpts import context_of
from suitesmith.synthesis.authoring.revising import Submission, revise
from suitesmith.synthesis.loop import converse
from suitesmith.write.searching import Searched

ROUNDS, MAX_TOKENS = 2, 8192
_SMALL_MODEL = 1e9
"""A model with fewer parameters than this seldom finishes a whole test file."""


class ModelOptions(NamedTuple):
    name: str
    endpoint: str | None = None
    device: Device = "auto"
    fields: Sequence[str] = ()
    """Extra request fields for a server, each as `KEY=VALUE`."""
    form: Literal["auto", "calls", "file"] = "auto"
    """What the model writes. `auto` is `calls` for a small local model, unless `rounds` is set."""
    rounds: int | None = None
    max_tokens: int | None = None


class Author:
    def __init__(self, options: ModelOptions) -> None:
        """Check the options and open the model now, to fail before any slow work starts."""
        if options.form == "calls" and options.rounds:
            raise InputError("--rounds repairs a whole file, so it can't go with --draft calls")
        if options.max_tokens is not None and options.max_tokens < 1:
            raise InputError(f"--max-tokens must be at least 1, not {options.max_tokens}")
        self._options = options
        self._model = models.open_model(
            options.name,
            endpoint=options.endpoint,
            device=options.device,
            fields=_parse_fields(options.fields),
        )
        automatic = options.form == "auto" and options.rounds is None
        self.writes_calls = options.form == "calls" or (
            automatic and models.is_smaller(self._model, _SMALL_MODEL)
        )
        """Whether the model writes only calls. The search then runs first; otherwise last."""

    def draft(self, modules: Sequence[Searched], each: Each, sandbox: Sandbox) -> list[SuiteDraft]:
        """Have the model draft a test file for each module. Secrets are redacted from prompts."""
        options = self._options
        if self.writes_calls:
            return draft_calls(self._model, modules, options.max_tokens, each, sandbox)
        secrets = {m.task.project: find_secrets(m.task.project, sandbox) for m in modules}
        files = [_Dialogue(module, secrets[module.task.project]) for module in modules]
        decoding = Decoding(max_new_tokens=options.max_tokens or MAX_TOKENS, stop_at_fence=False)
        rounds = ROUNDS if options.rounds is None else options.rounds
        converse(self._model, files, partial(each, revise), rounds, decoding)
        unsettled = [file for file in files if file.draft.problems]
        last = [file.attempt(None) for file in unsettled]
        for file, draft in zip(unsettled, each(revise, last), strict=True):
            file.draft = draft
        return [replace(file.draft, note=file.note()) for file in files]


class _Dialogue:
    """The `loop.Policy` for one module."""

    def __init__(self, module: Searched, secrets: Secrets) -> None:
        covers_module = len(module.wanted) == module.mutants and module.request.mutants is None
        self.draft = SuiteDraft(
            task=module.task, mutants=module.wanted, covers_module=covers_module
        )
        self.stopped = "" if module.wanted or covers_module else "the existing tests miss no mutant"
        self._secrets, self._workers = secrets, module.options.workers
        self._replies: list[Completion] = []
        self._showing: list[str] = []
        """The ids of the mutants that the current request shows."""

    def request(self, number: int) -> Request:
        draft, self._showing = self.draft, []
        if not draft.suite:
            question = questions.first_question(draft, context_of(draft.task, self._secrets))
        elif draft.problems:
            question = questions.failures_question(draft)
        else:
            question, self._showing = questions.survivors_question(draft)
        system = questions.SYSTEM.format(module=draft.task.module)
        prompt = Message("system", system), Message("user", self._secrets.redact(question))
        return Request(prompt, seed=number)

    def attempt(self, reply: Completion | None) -> Submission:
        draft = replace(self.draft, shown=[*self.draft.shown, *self._showing])
        return Submission(draft, _text_of(reply) if reply else None, self._workers)

    def consider(self, result: SuiteDraft, reply: Completion) -> None:
        before, self.draft = self.draft, result
        self._replies.append(reply)
        self._showing = []
        was_about_survivors = bool(before.suite and not before.problems)
        if result.harness_error:
            self.stopped = "its reply could not be checked"
        elif not result.suite and (before.suite or before.error or not result.error):
            self.stopped = "no test of the model's could be kept"
        elif result.suite and not result.problems:
            # Mutants in uncovered code never enter `shown`, so they would be asked about forever.
            # Stop when a round about survivors kills none.
            is_stuck = was_about_survivors and len(result.missed) >= len(before.missed)
            self.stopped = "nothing is left to ask" if is_stuck or not result.to_show else ""

    def note(self) -> str:
        parts = [f"the model answered {counted(len(self._replies), 'request')}"]
        if any(reply.finish == "length" for reply in self._replies):
            parts.append("a reply was cut off, so raise --max-tokens")
        if self.draft.error:
            parts.append(f"its last reply was of no use: {self.draft.error}")
        return "; ".join([*parts, self.stopped or "the rounds are used up"])


def _text_of(reply: Completion) -> str:
    """The reply's text, plus "[cut off]" if truncated, so an unfinished BUG line shows it."""
    return f"{reply.text} [cut off]" if reply.finish == "length" else reply.text


def _parse_fields(fields: Sequence[str]) -> Mapping[str, Any]:
    """Parse `KEY=VALUE` fields. A value is read as JSON if possible, and otherwise as text."""
    parsed = {}
    for field in fields:
        key, equals, value = field.partition("=")
        if not (key and equals):
            raise InputError("--field takes KEY=VALUE, such as reasoning_effort=low")
        try:
            parsed[key] = msgspec.json.decode(value)
        except (msgspec.DecodeError, RecursionError):
            parsed[key] = value
    return parsed
