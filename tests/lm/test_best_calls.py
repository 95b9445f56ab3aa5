"""Credit for single calls, and the two methods that train on it."""

import math
from functools import partial

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.grade.grading import grade
from suitesmith.lm.adapters import read_adapter
from suitesmith.lm.backends.local import load_engine
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.backends.torch import load_base
from suitesmith.lm.chat import Completion, Decoding, Request
from suitesmith.lm.kills import cover, credits, kills_by_call
from suitesmith.lm.prompts import Calls, Prompt
from suitesmith.lm.tokens import ChatTokenizer, Encoded
from suitesmith.lm.training.job import TrainingRow
from suitesmith.lm.training.records import target_for
from suitesmith.lm.training.settings import Lora, Sampling, Training
from suitesmith.lm.training.train import train
from suitesmith.lm.training.trainers.batches import NO_LOSS, collate, model_inputs
from suitesmith.lm.weights import read_weights
from suitesmith.mutants import mutate
from suitesmith.records.task import Task
from suitesmith.suites.calls import suite_of

TORCH, MLX = Backend(dtype="float32"), Backend(kind="mlx", dtype="float32")
DIGITS = Task(
    id="digits",
    function="digits",
    source="""\
def digits(n):
    if n < 0:
        raise ValueError("negative")
    while n > 9:
        yield n % 10
        n //= 10
    yield n
""",
)
MUTANTS = mutate(DIGITS.source, "study")
PROMPT = Prompt(user="$source", chat=False, prefill="$function", calls=Calls(max_tokens=4))


def test_each_call_kills_what_it_kills_under_pytest(runner):
    calls = ["digits(9)", "digits(305)", "digits(-1)"]
    kills = kills_by_call(runner, DIGITS, calls, MUTANTS)
    for call in calls:
        verdicts = grade(runner, DIGITS, suite_of(DIGITS, [call]), "repair", "study").verdicts
        assert kills[call] == {name for name, verdict in verdicts.items() if verdict.caught}
    assert all(kills.values())


def test_a_useless_call_kills_nothing_and_spoils_no_other(runner):
    useless = [
        "digits('a')",
        "digits(undefined)",
        "digits(__import__('random').getrandbits(99))",
        "digits(sum(1 for _ in iter(int, 1)))",
        "digits(__import__('os')._exit(0))",
    ]
    kills = kills_by_call(runner, DIGITS, ["digits(9)", *useless, "digits(305)"], MUTANTS)
    alone = kills_by_call(runner, DIGITS, ["digits(9)", "digits(305)"], MUTANTS)
    assert kills == alone | dict.fromkeys(useless, frozenset())


def test_a_mutant_that_ends_the_process_spoils_no_other(runner):
    source = "import os\ndef f(n):\n    if n == 5:\n        os._exit(0)\n    return n + 1\n"
    mutants = mutate(source, "study")
    [killed] = kills_by_call(runner, Task(id="f", source=source), ["f(1)"], mutants).values()
    assert killed == {mutant.id for mutant in mutants if mutant.line == 5}


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.fixed_dictionaries(dict.fromkeys("abcd", st.frozensets(st.sampled_from("123456")))),
    st.lists(st.sampled_from([*"abcd", None])),
)
def test_credits_add_up_to_the_score_and_a_cover_loses_no_kill(kills, calls):
    killed = set().union(*(kills[call] for call in calls if call))
    assert math.isclose(sum(credits(calls, kills, 6)), len(killed) / 6)
    assert set().union(*map(kills.get, cover(kills))) == set().union(*kills.values())


def test_a_rare_kill_is_worth_more_than_a_common_one():
    kills = {"common": frozenset("1"), "rare": frozenset("2")}
    assert credits(["common", "common", "rare", None], kills, 2) == [0.25, 0.25, 0.5, 0]


@pytest.mark.usefixtures("device")
def test_replies_that_share_a_prompt_have_the_loss_that_they_have_apart(tiny):
    model = load_base(tiny, TORCH)
    replies = [Encoded([5, 6, 7], target) for target in ([8, 9, 4], [3], [9, 9])]
    rows = [
        TrainingRow(None, Request(""), replies, [1.0, 2.0, 3.0]),
        TrainingRow(None, None, replies[:1], [4.0]),
    ]

    def loss(share_prompt):
        batch = collate(rows, share_prompt)
        logits = model(**model_inputs(batch, torch.float32)).logits.transpose(1, 2)
        losses = torch.nn.functional.cross_entropy(
            logits, batch["labels"][:, 1:], reduction="none", ignore_index=NO_LOSS
        )
        return len(logits), (losses * batch["weights"][:, 1:]).sum().item()

    engine = load_engine(tiny, TORCH)
    apart = sum(
        w * engine.loss(r) for row in rows for r, w in zip(row.replies, row.weights, strict=True)
    )
    assert [loss(True), loss(False)] == [(2, pytest.approx(apart)), (4, pytest.approx(apart))]


def surprise(weights, arguments):
    request = PROMPT.request(DIGITS)
    return load_engine(weights, TORCH).loss(
        ChatTokenizer(weights).example(request, "digits" + arguments)
    )


@pytest.mark.parametrize("backend", [TORCH, MLX], ids=["transformers", "mlx"])
@pytest.mark.usefixtures("device")
def test_each_round_samples_from_the_last_adapter_and_continues_it(
    tiny, backend, tmp_path, monkeypatch
):
    sampled_from = []

    class Caller:
        def __init__(self, weights, _):
            sampled_from.append(weights.adapter_revision)

        def complete(self, requests, decoding):
            said = ["(305)", "(-1)", "('a')", "([1,"] * (len(requests) // 4)
            return [Completion("digits" + text) for text in said]

    monkeypatch.setattr("suitesmith.lm.training.methods.best_calls.load_model", Caller)
    training = Training(
        method="best_calls",
        rounds=2,
        sampling=Sampling(samples=4),
        lora=Lora(rank=2, alpha=4, dropout=0),
        accumulation=1,
        learning_rate=0.02,
        warmup_steps=0,
        checkpoints=2,
    )
    trained = train([target_for(DIGITS)] * 4, tiny, PROMPT, training, backend, Decoding(), tmp_path)
    assert (trained.checkpoints, [step.step for step in trained.curve]) == ([2, 4], [1, 2, 3, 4])
    first, second = (read_weights(tmp_path / f"step-{step}") for step in (2, 4))
    assert sampled_from == [None, first.adapter_revision]
    assert trained.curve[2].loss < trained.curve[1].loss < trained.curve[0].loss
    assert surprise(second, "(305)") < surprise(first, "(305)") < surprise(tiny, "(305)")
    assert read_adapter(tmp_path / "step-4").base == tiny.model


@pytest.mark.usefixtures("device")
def test_grpo_gives_each_call_its_own_credit(tiny, tmp_path, monkeypatch):
    tokens = ChatTokenizer(tiny)

    def write(model, drafts, batch_size):
        for draft, said in zip(drafts, ["(305)", "('a')"] * 2, strict=True):
            draft.limit = 9
            for token in tokens.tokenizer(said).input_ids:
                draft.add(token)
        return drafts

    monkeypatch.setattr("suitesmith.lm.training.trainers.grpo.write", write)
    training = Training(
        method="grpo",
        sampling=Sampling(samples=2),
        accumulation=2,
        learning_rate=0.02,
        warmup_steps=0,
    )
    trained = train([target_for(DIGITS)] * 2, tiny, PROMPT, training, TORCH, Decoding(), tmp_path)
    assert 0.3 < trained.curve[0].reward < 1
    adapted = read_weights(tmp_path / "step-1")
    assert surprise(adapted, "(305)") < surprise(tiny, "(305)")
    assert surprise(adapted, "('a')") > surprise(tiny, "('a')")


def test_the_method_and_the_prompt_must_agree(tiny, tmp_path):
    run = partial(
        train, [target_for(DIGITS)], tiny, backend=TORCH, decoding=Decoding(), out=tmp_path
    )
    with pytest.raises(InputError, match="needs a calls-only prompt"):
        run(replace(PROMPT, calls=None), Training(method="best_calls"))
    with pytest.raises(InputError, match="trains on whole suites"):
        run(PROMPT, Training(method="sft"))
    with pytest.raises(InputError, match="no sampled call killed a mutant"):
        run(PROMPT, Training(method="best_calls", sampling=Sampling(samples=2)))
