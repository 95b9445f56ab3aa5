"""The shared loop: ask a model, run what it wrote, and ask again.

A policy decides what to ask and what to keep: `debugging` for training data, and `authoring` for a
user's file. All files go through each round together, so requests are batched.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

from suitesmith.lm.chat import Completion, Decoding, Model, Request, one_run
from suitesmith.progress import say
from suitesmith.records.reply import EMPTY_BECAUSE

Attempt = TypeVar("Attempt", covariant=True)
Result = TypeVar("Result", contravariant=True)
A = TypeVar("A")
R = TypeVar("R")


class Policy(Protocol[Attempt, Result]):
    """The dialogue about one file."""

    stopped: str
    """The reason why the dialogue ended; empty while it continues."""

    def request(self, number: int) -> Request:
        """Build the prompt for round `number`. Round 0 asks for the draft."""

    def attempt(self, reply: Completion) -> Attempt:
        """Package the reply with all that a worker needs to run it."""

    def consider(self, result: Result, reply: Completion) -> None:
        """Take in the worker's result for `reply`, and set `stopped` if the dialogue is over."""


def converse(
    model: Model,
    files: Sequence[Policy[A, R]],
    evaluate: Callable[[Sequence[A]], Iterable[R]],
    rounds: int,
    decoding: Decoding,
    after_round: Callable[[int], None] = lambda _: None,
) -> None:
    """Ask for a draft of each file, and then up to `rounds` more times."""
    with one_run(model):
        for number in range(rounds + 1):
            if active := [file for file in files if not file.stopped]:
                say(f"round {number}: asking about {len(active)} of {len(files)} files")
                replies = model.complete([file.request(number) for file in active], decoding)
                _evaluate_replies(list(zip(active, replies, strict=True)), evaluate)
            after_round(number)


def _evaluate_replies(
    replies: list[tuple[Policy[A, R], Completion]], evaluate: Callable[[Sequence[A]], Iterable[R]]
) -> None:
    for file, reply in replies:
        file.stopped = EMPTY_BECAUSE.get(reply.finish, "")
    answered = [(file, reply) for file, reply in replies if not file.stopped]
    results = evaluate([file.attempt(reply) for file, reply in answered]) if answered else []
    for (file, reply), result in zip(answered, results, strict=True):
        file.consider(result, reply)
