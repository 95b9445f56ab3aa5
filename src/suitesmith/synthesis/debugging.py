"""The loop's policy for training data: self-debugging, as in the Repo-Smith paper."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import Template

from msgspec import Struct
from msgspec.structs import replace

from suitesmith.grade.assessment import Assessment, SuiteScores
from suitesmith.guest.case_names import function_of
from suitesmith.lm.chat import Completion, Model, Request
from suitesmith.records.grade import Change
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner.secrets import Secrets, find_secrets
from suitesmith.sandbox import Sandbox
from suitesmith.synthesis import prompts
from suitesmith.synthesis.attempts import SuiteVersion, SynthesisAttempt, sample_mutants
from suitesmith.synthesis.defects import is_better, rank_defects
from suitesmith.synthesis.focus import Focus, weak_functions
from suitesmith.synthesis.loop import converse
from suitesmith.synthesis.settings import Defect, LoopSettings

Evaluator = Callable[[Sequence[SynthesisAttempt]], Iterable[SuiteVersion]]

_PRIVATE_FILE = "git ignores this file, so it is not shown to a model"


class Round(Struct, frozen=True):
    defect: Defect | None
    """What the model was asked to repair; None for the draft."""
    scores: SuiteScores
    """The scores of this round's file, even if the file was then discarded."""
    kept: bool


class DebugOutcome(Struct, frozen=True, kw_only=True):
    suite: str
    """The best test file; empty if no version had a passing test."""
    first_suite: str
    """The draft, before any round of repair."""
    scores: SuiteScores
    cases: int
    reasoning: str
    rounds: tuple[Round, ...]
    changes: tuple[Change, ...]
    """The fixes that level `repair` made to the kept replies."""
    stopped: str
    """The reason why the loop stopped."""


def debug_files(
    model: Model,
    tasks: Sequence[Task],
    settings: LoopSettings,
    evaluator: Evaluator,
    references: Mapping[str, SuiteScores] | None = None,
    *,
    sandbox: Sandbox = Sandbox(),
) -> list[DebugOutcome]:
    """Run the loop on each task.

    `references` has the scores of the developers' own tests, by task id. `sandbox` must be the one
    that `evaluator` uses: the environment variables that it allows are redacted from prompts.
    """
    secrets = {project: find_secrets(project, sandbox) for project in {t.project for t in tasks}}
    files = [
        _DebugDialogue(t, (references or {}).get(t.id), settings, secrets[t.project]) for t in tasks
    ]

    def after_round(number: int) -> None:
        # No prompt uses the reasoning, so compress it only after the last round. `whole_file` mode
        # follows the Repo-Smith paper, which compresses every round.
        if settings.whole_file or number == settings.rounds:
            _compress(model, [file for file in files if file.notes is not None], settings)

    converse(model, files, evaluator, settings.rounds, settings.decoding, after_round)
    return [file.outcome() for file in files]


def _compress(model: Model, files: list["_DebugDialogue"], settings: LoopSettings) -> None:
    """Have the model condense each file's reasoning into one explanation of the current file."""
    requests = [
        Request(file.redacted(prompts.compress(file.task, file.best.suite, file.notes or ())))
        for file in files
    ]
    replies = model.complete(requests, settings.decoding) if requests else []
    for file, reply in zip(files, replies, strict=True):
        suite = file.best.suite
        earlier = file.reasoning if prompts.names_only_tests_of(file.reasoning, suite) else ""
        file.reasoning = prompts.compressed_reasoning_in(reply, suite) or earlier
        file.notes = None


@dataclass
class _DebugDialogue:
    """The `loop.Policy` for one source file."""

    task: Task
    reference: SuiteScores | None
    settings: LoopSettings
    secrets: Secrets
    first_suite: str = ""
    best: SuiteVersion = field(default_factory=lambda: SuiteVersion("", Assessment()))
    reasoning: str = ""
    notes: list[str] | None = None
    """The reasoning from kept replies that has not been compressed yet."""
    defect: Defect | None = None
    tried: list[Defect | None] = field(default_factory=list)
    """The defects of `best` that a round has already failed to repair."""
    focus: Focus = field(default_factory=Focus)
    fruitless: list[Focus] = field(default_factory=list)
    """The function that was in focus in each round whose reply was discarded."""
    rounds: list[Round] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    stopped: str = ""

    def __post_init__(self) -> None:
        if self.secrets.is_private(self.task.path):
            self.stopped = _PRIVATE_FILE

    @cached_property
    def mutants(self) -> tuple[Mutant, ...]:
        catalogue, limit = self.settings.catalogue, self.settings.max_mutants
        return tuple(sample_mutants(self.task, catalogue, limit))

    @property
    def wants_whole_file(self) -> bool:
        """Whether to ask for a whole file, as is needed when the current one doesn't run."""
        return self.settings.whole_file or not self.best.suite or bool(self.best.assessment.error)

    def request(self, number: int) -> Request:
        if self.defect is None:
            conversation = prompts.draft(self.task)
        else:
            conversation = prompts.debug(
                self.task,
                self.best,
                self.defect,
                self.focus,
                whole_file=self.wants_whole_file,
            )
        prefill = Template(self.settings.prefill).safe_substitute(
            module=self.task.module, function=self.focus.called.lstrip("_")
        )
        return Request(self.redacted(conversation), prefill, seed=number)

    def redacted(self, conversation: prompts.Conversation) -> prompts.Conversation:
        return tuple(replace(m, content=self.secrets.redact(m.content)) for m in conversation)

    def attempt(self, reply: Completion) -> SynthesisAttempt:
        return SynthesisAttempt(
            self.task,
            reply.text,
            self.settings.mend,
            self.mutants,
            base="" if self.wants_whole_file else self.best.suite,
            failing=tuple(function_of(case.name) for case in self.best.assessment.failures),
        )

    def consider(self, version: SuiteVersion, reply: Completion) -> None:
        first = not self.rounds
        kept = first or is_better(version.assessment, self.best.assessment)
        self.rounds.append(Round(self.defect, version.assessment.scores, kept))
        if first:
            self.first_suite = version.suite
        if kept:
            self.best, self.tried = version, []
            self.changes += version.changes
            self._take_reasoning(prompts.reasoning_in(reply.text), first)
        else:
            self.tried.append(self.defect)
            self.fruitless.append(self.focus)
        self._choose_defect()

    def outcome(self) -> DebugOutcome:
        assessment = self.best.assessment
        return DebugOutcome(
            suite=self.best.suite if assessment.scores.pass_rate else "",
            first_suite=self.first_suite,
            scores=assessment.scores,
            cases=assessment.cases,
            reasoning=self.reasoning,
            rounds=tuple(self.rounds),
            changes=tuple(dict.fromkeys(filter(self._still_applies, self.changes))),
            stopped=self.stopped or "the rounds are used up",
        )

    def _still_applies(self, change: Change) -> bool:
        return not change.test or f"def {change.test.rpartition('::')[2]}(" in self.best.suite

    def _take_reasoning(self, reasoning: str, first: bool) -> None:
        if not self.settings.reasoning:
            return
        if first and reasoning and not self.best.changes:
            self.reasoning = reasoning
        elif self.best.suite:
            self.notes = [*(self.notes or [self.reasoning]), reasoning]

    def _choose_defect(self) -> None:
        defects = rank_defects(self.best.assessment, self.reference)
        allowed = [defect for defect in defects if getattr(self.settings.repairs, defect)]
        # Greedy decoding would give the same reply again, so try each defect only once.
        if not self.settings.decoding.temperature:
            allowed = [defect for defect in allowed if defect not in self.tried]
        if allowed:
            self.defect = min(allowed, key=self.tried.count)
            weak = weak_functions(self.task.source, self.best.assessment, self.defect)
            choices = [] if self.wants_whole_file else weak
            self.focus = min(choices, key=self.fruitless.count, default=Focus())
        elif not defects:
            self.stopped = "no defect is left"
        else:
            self.stopped = "no repair helped" if self.tried else "its defects' repairs are off"
