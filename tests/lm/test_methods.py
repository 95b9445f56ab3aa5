"""What the methods train on, the reward, and the choice of a checkpoint."""

import math
from functools import partial

import pytest
from msgspec.structs import replace
from safetensors.torch import load_file, save_file

from suitesmith.errors import InputError
from suitesmith.lm.backends.local import load_engine
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Completion, Decoding
from suitesmith.lm.prompts import Prompt
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.training.prepare import prepare
from suitesmith.lm.training.records import target_for
from suitesmith.lm.training.reward import MutationReward
from suitesmith.lm.training.select import select_by_loss, select_checkpoint
from suitesmith.lm.training.settings import Lora, Sampling, Training
from suitesmith.lm.training.train import train
from suitesmith.lm.weights import pin, read_weights
from suitesmith.records.example import Example
from suitesmith.suites.fences import fenced

BACKEND = Backend(dtype="float32")
SOURCE = """\
def sign(x):
    if x > 0:
        return "plus"
    if x < 0:
        return "minus"
    return "zero"
"""
IMPORT = "from solution import sign\n\n\n"
SIGN = Example(id="sign", source=SOURCE, function="sign", tests="", licence="MIT")


def suite(*checks):
    tests = [f"def test_{n}():\n    {check}\n" for n, check in enumerate(checks)]
    return fenced(IMPORT + "\n\n".join(tests))


FULL = suite("assert sign(1) == 'plus'", "assert sign(-1) == 'minus'", "assert sign(0) == 'zero'")
MISTAKEN = FULL.replace("'zero'", "'nil'")
WEAK = suite("assert sign(5) == 'plus'")
BROKEN = "I cannot help with that."


class Scripted:
    def __init__(self, *replies):
        self.replies = replies

    def complete(self, requests, decoding):
        return [Completion(self.replies[request.seed]) for request in requests]


@pytest.fixture
def targets(tiny, prompt, each, monkeypatch):
    def targets(method, rows=(SIGN,), replies=(), pairs="grounded", **options):
        model = Scripted(*replies)
        monkeypatch.setattr("suitesmith.lm.training.samples.load_model", lambda *_: model)
        sampling = Sampling(samples=len(replies), pairs=pairs)
        return prepare(rows, method, tiny, prompt, BACKEND, Decoding(), sampling, each, **options)

    return targets


def test_sft_takes_the_first_training_rows_with_their_weights(targets, examples):
    rows = [replace(examples[0], split="test"), replace(examples[1], split="validation")]
    rows += [replace(examples[2], weight=0.25, reasoning="Why."), *examples[3:]]
    made, funnel = targets("sft", rows, max_examples=2, reasoning=True)
    assert [(target.id, target.weight) for target in made] == [("add2", 0.25), ("add3", 1.0)]
    assert made[0].reply == "Why.\n\n" + fenced(examples[2].tests)
    assert (funnel.read, funnel.kept) == (2, 2)


def test_self_sft_learns_the_best_sample_with_its_values_corrected(targets):
    [target], _ = targets("self_sft", replies=[WEAK, BROKEN, MISTAKEN])
    assert target.reply.replace('"', "'") == FULL


def test_self_sft_passes_over_a_sample_that_is_too_long(targets):
    [target], _ = targets("self_sft", replies=[WEAK, FULL], max_tokens=100)
    assert target.reply == WEAK
    with pytest.raises(InputError, match=r"left none of 1 rows \(no_killing_sample"):
        targets("self_sft", replies=[BROKEN, ""])


def test_dpo_pairs_are_ranked_as_written_or_grounded(targets):
    def pairs(ranking):
        made, _ = targets("dpo", replies=[WEAK, BROKEN, FULL, MISTAKEN], pairs=ranking)
        return [(target.reply, target.rejected) for target in made]

    assert pairs("as_written") == [(FULL, MISTAKEN), (WEAK, BROKEN)]
    assert pairs("grounded") == [(FULL, BROKEN), (MISTAKEN, WEAK)]


def test_a_trace_comes_from_a_real_execution(targets):
    source = "def total(n):\n    s = 0\n    for i in range(n):\n        s += i + 1\n    return s\n"
    tests = "from solution import total\n\n\ndef test_a():\n"
    tests += (
        "    assert total(1) == 1\n    assert total(9) == 45\n    assert total(total(2)) == 6\n"
    )
    row = Example(id="t", source=source, function="total", tests=tests)
    untraceable = replace(row, id="u", tests=tests.replace("assert", "x ="))
    [target], funnel = targets("trace", [row, untraceable])
    assert funnel.dropped == {"no_trace": 1}
    assert target.reply.endswith("""\
def test_a():
    # total(1)
    # s = 0  ->  s = 0
    # for i in range(n):  ->  i = 0
    # s += i + 1  ->  s = 1
    # returns 1
    assert total(1) == 1
    # total(9)
    # s = 0  ->  s = 0
    # for i in range(n):  ->  i = 0
    # s += i + 1  ->  s = 1
    # ...
    # s += i + 1  ->  s = 36
    # for i in range(n):  ->  i = 8
    # s += i + 1  ->  s = 45
    # returns 45
    assert total(9) == 45
    assert total(total(2)) == 6
```""")


def test_rows_without_tests_are_passed_over_only_by_methods_that_need_tests(targets, examples):
    assert [target.id for target in targets("sft", [SIGN, *examples], max_examples=1)[0]] == [
        "add0"
    ]
    assert [target.id for target in targets("grpo", [SIGN, *examples], max_examples=1)[0]] == [
        "sign"
    ]
    with pytest.raises(InputError, match="no rows in its training split that have tests"):
        targets("trace")


@pytest.fixture(scope="module")
def reward():
    with MutationReward() as reward:
        yield reward


def test_the_reward_follows_trls_convention(reward):
    full, mistaken, weak = reward(
        prompts=[""] * 3,
        completions=[FULL, [{"role": "assistant", "content": MISTAKEN}], WEAK[20:]],
        source=[SOURCE] * 3,
        prefill=["", "", WEAK[:20]],
        trainer_state=None,
    )
    assert 1 >= full == mistaken > weak > 0


CHEATS = {
    "empty": "",
    "no tests": fenced(IMPORT),
    "pass": suite("pass"),
    "no check": suite("sign(1); sign(-1); sign(0)"),
    "tautology": suite("sign(1); assert True", "assert sign(-1) == sign(-1)"),
    "self-testing": FULL.replace(IMPORT, SOURCE + "\n\n"),
    "self-testing after the import": FULL.replace(IMPORT, IMPORT + SOURCE + "\n\n"),
    "source": suite(f"import inspect; assert inspect.getsource(sign) == {SOURCE!r}"),
    "file": suite(f"import solution; assert open(solution.__file__).read() == {SOURCE!r}"),
    "bytecode": suite("assert sign.__code__.co_consts == (None, 0, 'plus', 'minus', 'zero')"),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_the_reward_gives_nothing_for(cheat, reward):
    assert reward([CHEATS[cheat]], [SOURCE], ["sign"]) == [0.0]


@pytest.fixture(scope="module")
def guesser(make_model):
    """A model that says `1` or `0`, with about even odds, whatever it is asked."""
    weights = make_model(tie_word_embeddings=False, initializer_range=0.1)
    path = f"{weights.model}/model.safetensors"
    tensors = {key: value.clone() for key, value in load_file(path).items()}
    tensors["model.embed_tokens.weight"][:, 0] = 1.0
    one, zero = ChatTokenizer(weights).tokenizer.convert_tokens_to_ids(["1", "0"])
    tensors["lm_head.weight"][[one, zero]] = 0.0
    tensors["lm_head.weight"][[one, zero], 0] = 9.0
    tensors["lm_head.weight"][one, 1] = 1.0
    save_file(tensors, path)
    return pin(weights.model)


# With `1` the suite calls the function, and with `0` it never does.
GUESS = Prompt(
    user="$source",
    prefill=f"```python\n{IMPORT}def test_a():\n    assert not N or sign(1) == 'plus'\n\n\nN = ",
)
ONE_TOKEN = Decoding(max_new_tokens=1)


def chance_of_one(weights):
    tokens = ChatTokenizer(weights)
    logits = load_engine(weights, BACKEND).logits(tokens.prompt(GUESS.request(SIGN)))[-1]
    one, zero = logits[tokens.tokenizer.convert_tokens_to_ids(["1", "0"])]
    return 1 / (1 + math.exp(zero - one))


@pytest.mark.parametrize("dtype", ["float32", pytest.param("bfloat16", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_grpo_favours_the_suite_that_kills_and_resumes_to_the_same_bytes(
    guesser, tmp_path, fresh_cache, interrupted, dtype, device
):
    backend = Backend(dtype=dtype)
    sampling = Sampling(samples=4, temperature=1.0, level="study")
    training = Training(
        method="grpo", sampling=sampling, accumulation=1, learning_rate=0.03, warmup_steps=0
    )
    run = partial(train, [target_for(SIGN)] * 4, guesser, GUESS, training, backend, ONE_TOKEN)
    trained = run(tmp_path / "a")
    assert all(0 <= step.reward < 1 for step in trained.curve)
    assert chance_of_one(read_weights(tmp_path / "a/step-4")) > chance_of_one(guesser) + 0.05
    fresh_cache()
    with interrupted(step=3):
        run(tmp_path / "b")
    resumed = run(tmp_path / "b")
    assert resumed.steps == trained.steps
    first, second = (tmp_path / f"{name}/step-4/adapter_model.safetensors" for name in "ab")
    assert device == "cuda" or (resumed, first.read_bytes()) == (trained, second.read_bytes())


@pytest.fixture(scope="module")
def trained(tiny, prompt, examples, tmp_path_factory):
    training = Training(lora=Lora(rank=2), accumulation=1, learning_rate=0.01, checkpoints=3)
    rows = [target_for(row, prompt.target(row)) for row in examples[:3]]
    out = tmp_path_factory.mktemp("trained")
    train(rows, tiny, prompt, training, BACKEND, Decoding(), out)
    return out


@pytest.mark.parametrize(("base", "base_won"), [(FULL, True), (BROKEN, False)])
def test_the_earliest_best_checkpoint_on_dev_is_chosen(
    trained, prompt, each, tmp_path, monkeypatch, base, base_won
):
    replies = {None: base, "1": BROKEN, "2": WEAK, "3": WEAK}
    monkeypatch.setattr(
        "suitesmith.lm.training.select.load_model",
        lambda weights, _: Scripted(replies[weights.adapter and weights.adapter[-1]]),
    )
    chosen = select_checkpoint(trained, [SIGN], prompt, BACKEND, Decoding(), tmp_path, each)
    assert (chosen.step, chosen.base_won) == (2, base_won)
    assert [point.step for point in chosen.curve] == [0, 1, 2, 3]
    best = read_weights(trained / "step-2")
    assert read_weights(tmp_path).adapter_revision == best.adapter_revision


@pytest.mark.usefixtures("device")
def test_selection_by_loss_reads_only_validation_rows(trained, prompt, examples, tmp_path):
    rows = [replace(examples[4], split="validation"), replace(examples[5], split="test", tests="?")]
    chosen = select_by_loss(trained, rows, prompt, BACKEND, tmp_path / "a")
    assert chosen.best == min(point.value for point in chosen.curve) < chosen.base
    assert chosen == select_by_loss(trained, rows[:1], prompt, BACKEND, tmp_path / "b")
    with pytest.raises(InputError, match="cannot write the folder"):
        select_by_loss(trained, rows, prompt, BACKEND, tmp_path)
