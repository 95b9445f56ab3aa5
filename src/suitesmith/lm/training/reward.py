"""The mutation score as a reward for reinforcement learning."""

import ast
import re
from collections.abc import Mapping, Sequence
from typing import Self

from suitesmith.errors import InputError
from suitesmith.grade.call_limit import MAX_CALLS
from suitesmith.grade.request import check_choices
from suitesmith.lm.training.judge import grade_replies
from suitesmith.mutants import Catalogue, parse
from suitesmith.records.grade import Level
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.sandbox import Sandbox
from suitesmith.suites.vacuity import label


class MutationReward:
    """A reward function in TRL's convention: the share of mutants that each suite kills.

        with MutationReward() as reward:
            GRPOTrainer(model, reward_funcs=reward, train_dataset=dataset).train()

    The data set needs a column `source`: the module that suites import as `solution`. Optional
    columns are `function`, the name under test, and `prefill`, any start of the reply that is in
    the prompt. Completions may be text or conversations. They run only in the sandbox.

    A suite gets 0 if it is invalid at `level`, checks nothing, or redefines the code under test.
    Only its first `max_calls` calls count. `right_values`, from 0 to 1, is the share of the reward
    that is paid at level `written`, where a test kills only if the model's own values are right.
    """

    __name__ = "mutation_score"  # The reward's name in TRL's logs.

    def __init__(
        self,
        *,
        level: Level = "repair",
        mutants: Catalogue = "study",
        max_calls: int | None = MAX_CALLS,
        right_values: float = 0.0,
        sandbox: Sandbox = Sandbox(),
    ) -> None:
        check_choices(level, mutants)
        if not 0 <= right_values <= 1:
            raise InputError(f"right_values must be from 0 to 1, not {right_values}")
        if max_calls is not None and max_calls < 1:
            raise InputError(f"max_calls must be at least 1, not {max_calls}")
        self._shares: Sequence[tuple[Level, float]] = (
            (level, 1 - right_values),
            ("written", right_values),
        )
        self._catalogue, self._max_calls = mutants, max_calls
        self._runner = Runner(sandbox)

    def __call__(
        self,
        completions: Sequence[str | Sequence[Mapping[str, str]]],
        source: Sequence[str],
        function: Sequence[str | None] | None = None,
        prefill: Sequence[str] | None = None,
        **_: object,
    ) -> list[float]:
        count = len(completions)
        texts = [reply if isinstance(reply, str) else reply[-1]["content"] for reply in completions]
        rows = zip(texts, source, function or [None] * count, prefill or [""] * count, strict=True)
        return [
            self.score(Task(id="reward", source=code, function=name), start + text)
            for text, code, name, start in rows
        ]

    def score(self, task: Task, reply: str) -> float:
        # Penalise a pasted copy of the code: the harness would remove it, so the model would never
        # learn to leave it out.
        if not reply.strip() or _redefines_code_under_test(reply, task):
            return 0.0
        return sum(
            share * self._score_at(level, task, reply) for level, share in self._shares if share
        )

    def _score_at(self, level: Level, task: Task, reply: str) -> float:
        [grade] = grade_replies(
            self._runner,
            (task, [reply]),
            level=level,
            catalogue=self._catalogue,
            max_calls=self._max_calls,
        )
        return 0.0 if label(grade.suite, language="python").vacuous else grade.score

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.close()


def _redefines_code_under_test(reply: str, task: Task) -> bool:
    definitions = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    defined = [node.name for node in parse(task.source).body if isinstance(node, definitions)]
    return any(
        re.search(rf"^[ \t]*(async +)?(def|class) +{name}\b|^{name} *=", reply, re.MULTILINE)
        for name in map(re.escape, [task.function] if task.function else defined)
    )
