"""The mutation score as a reward for reinforcement learning."""

import ast
import re
from collections.abc import Mapping, Sequence
from typing import Self

from suitesmith.grade.grading import ground, measure
from suitesmith.lm.training.judge import training_mutants
from suitesmith.mutants import Catalogue
from suitesmith.records.grade import Level
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.sandbox import Sandbox
from suitesmith.suites.vacuity import label


class MutationReward:
    """A reward function in TRL's convention: the share of mutants that each suite kills.

        with MutationReward() as reward:
            GRPOTrainer(model, reward_funcs=reward, train_dataset=dataset).train()

    The data set needs a column `source`, the module that suites import as `solution`. It may have
    `function`, the name under test, and `prefill`, the start of the reply where the prompt ends
    with one. Completions may be text or conversations. They run only in the sandbox.

    A suite gets 0 if it is invalid at `level`, checks nothing, or defines what it should test.
    """

    __name__ = "mutation_score"  # What TRL calls it in its logs.

    def __init__(
        self,
        *,
        level: Level = "repair",
        mutants: Catalogue = "study",
        sandbox: Sandbox = Sandbox(),
    ) -> None:
        self._level, self._catalogue = level, mutants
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
        # The harness would mend a pasted copy, and the model would never learn to leave it out.
        if not reply.strip() or _defines_subject(reply, task):
            return 0.0
        grounded = ground(self._runner, task, reply, self._level)
        # A call with no check still catches every mutant that raises.
        if not grounded.grounded_valid or label(grounded.suite, language="python").vacuous:
            return 0.0
        return measure(self._runner, task, grounded, training_mutants(task, self._catalogue)).score

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.close()


def _defines_subject(reply: str, task: Task) -> bool:
    definitions = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    defined = [node.name for node in ast.parse(task.source).body if isinstance(node, definitions)]
    return any(
        re.search(rf"^[ \t]*(async +)?(def|class) +{name}\b|^{name} *=", reply, re.MULTILINE)
        for name in map(re.escape, [task.function] if task.function else defined)
    )
