"""`Method`, the base class of training methods."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from suitesmith.cache import content_key
from suitesmith.dependencies import code_key
from suitesmith.errors import InputError
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding, Request
from suitesmith.lm.prompts import Prompt
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.training.fitting import Fitted, TrainingSetup, fit
from suitesmith.lm.training.import_paths import is_suitesmith, source_file, user_code_key
from suitesmith.lm.training.job import TrainingJob, TrainingRow
from suitesmith.lm.training.records import Target, target_for
from suitesmith.lm.training.settings import Sampling
from suitesmith.lm.weights import Weights
from suitesmith.records.example import Example

if TYPE_CHECKING:
    from suitesmith.runner import Each  # untracked: only a type


class Preparation(NamedTuple):
    """The model, settings and executor that `Method.targets` may use."""

    weights: Weights
    prompt: Prompt
    backend: Backend
    decoding: Decoding
    sampling: Sampling
    each: "Each"
    """The executor: `each(job, items)` yields `job(runner, item)`, with a sandboxed runner."""
    max_tokens: int
    reasoning: bool


class Method:
    """A training method. The default is supervised training on each row's tests."""

    needs_tests: ClassVar[bool] = False
    """Whether rows without tests are skipped."""
    executes: ClassVar[bool] = True
    """Whether the method runs code. If so, rows must be Python, with their environments built."""
    writes: ClassVar[tuple[str, ...]] = ("suites",)
    """The kinds of prompt that the method accepts: "suites" (whole files), "calls", or both."""
    pairs: ClassVar[bool] = False
    """Whether each target has a `rejected` reply, and the loss is DPO's."""
    online: ClassVar[bool] = False
    """Whether the method samples and runs code as it trains, so uses the harness and `decoding`."""
    takes_reward: ClassVar[bool] = False
    why_dropped: ClassVar[str] = "no_target"
    """The drop reason that is recorded for a row that gives no target."""
    why_unchanged: ClassVar[str] = "no gradient"
    """The likely cause, for the error message when training leaves the adapter unchanged."""

    def __init__(self, name: str) -> None:
        self.name = name

    def targets(self, rows: Sequence[Example], given: Preparation) -> list[list[Target]]:
        """For each row, the targets to train on. A row with none is counted as dropped."""
        replies = (given.prompt.target(row, reasoning=given.reasoning) for row in rows)
        pairs = zip(rows, replies, strict=True)
        return [[target_for(row, reply, weight=row.weight)] for row, reply in pairs]

    def fit(self, targets: Sequence[Target], setup: TrainingSetup) -> list[Fitted]:
        """Train, and return the runs. Each continues the one before, and all are saved as one."""
        return [fit(targets, setup)]

    def encode(self, target: Target, request: Request, tokens: ChatTokenizer) -> TrainingRow:
        """Tokenise a target for the trainer."""
        is_pair = target.rejected is not None
        if not target.reply or is_pair != self.pairs:
            raise InputError(f"the target {target.id} was not prepared for `{self.name}`")
        rejected = None if target.rejected is None else tokens.example(request, target.rejected)
        reply = tokens.example(request, target.reply)
        return TrainingRow(target, request, [reply], [target.weight], rejected)

    def trainer(
        self, job: TrainingJob, model: Any, tokens: ChatTokenizer
    ) -> AbstractContextManager[Any]:
        """Make a TRL trainer for `model`, which has LoRA layers. Overriding this rules out mlx."""
        from suitesmith.lm.training.trainers.offline import dpo_trainer, sft_trainer

        make_trainer = dpo_trainer if self.pairs else sft_trainer
        return nullcontext(make_trainer(job, model, tokens))

    @property
    def has_own_trainer(self) -> bool:
        return type(self).trainer is not Method.trainer

    def check_prompt(self, prompt: Prompt) -> None:
        if prompt.calls is None and "suites" not in self.writes:
            raise InputError(
                f"method `{self.name}` needs a calls-only prompt; set `prompt` to `calls`"
            )
        if prompt.calls and "calls" not in self.writes:
            raise InputError(
                f"method `{self.name}` trains on whole suites, and `prompt` is calls-only; "
                "set `prompt` to another, such as `zero`"
            )

    def code_key(self, reward: str | None, *, with_imports: bool) -> str:
        """Hash the modules that define the method and `reward`, and a user's whole package.

        `with_imports` also hashes what the built-in modules import, such as the harness.
        """
        modules = [kind.__module__ for kind in type(self).__mro__ if issubclass(kind, Method)]
        if reward:
            modules.append(reward.partition(":")[0])
        ours = [module for module in modules if is_suitesmith(module)]
        return content_key(
            code_key(*ours) if with_imports else [source_file(m).read_bytes() for m in ours],
            [user_code_key(module) for module in modules if not is_suitesmith(module)],
        )
