import math
import re

import msgspec
import numpy as np
import pytest
import torch
from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.lm.adapters import PROBE, read_adapter, write_peft
from suitesmith.lm.backends.local import load_engine
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding, Message, Request
from suitesmith.lm.loss import validation_loss
from suitesmith.lm.models import load_model
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.training.job import TrainingJob
from suitesmith.lm.training.records import target_for
from suitesmith.lm.training.settings import Lora, Training
from suitesmith.lm.training.train import train
from suitesmith.lm.weights import read_weights
from suitesmith.records.example import Example

TORCH, MLX = Backend(dtype="float32"), Backend(kind="mlx", dtype="float32")
QUICK = Training(lora=Lora(rank=2, alpha=4), accumulation=2, learning_rate=0.02, warmup_steps=1)
both = pytest.mark.parametrize("backend", [TORCH, MLX], ids=["transformers", "mlx"])


@pytest.fixture(scope="module")
def plain(prompt_named):
    return prompt_named("plain", "")


def java(source, tests, **fields):
    return Example(id=source + tests, source=source, tests=tests, language="java", **fields)


ROWS = [java(f"int f{n}() ", "{ ok" + "!" * n + " }", licence="MIT") for n in range(6)]
TARGETS = [target_for(row, row.tests) for row in ROWS]
PAIRS = [replace(target, rejected="{ bad }") for target in TARGETS]


@pytest.fixture
def fit(tiny, plain, tmp_path_factory, device):
    def fit(targets, backend=TORCH, weights=tiny, **changes):
        out = tmp_path_factory.mktemp("trained") / "out"
        training = replace(QUICK, **changes)
        trained = train(targets, weights, plain, training, backend, Decoding(), out)
        return trained, out / f"step-{trained.steps}"

    return fit


@pytest.fixture
def loss(plain):
    def loss(rows, weights, backend=TORCH):
        rows = [replace(row, split="validation") for row in rows]
        return validation_loss(rows, weights, plain, backend)

    return loss


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@both
def test_sft_learns_and_its_adapter_serves_on_both_back_ends(fit, loss, tiny, backend):
    trained, last = fit(TARGETS, backend, epochs=2, checkpoints=2)
    assert (trained.steps, trained.checkpoints, trained.licences) == (6, [3, 6], ["MIT"])
    assert [point.step for point in trained.curve] == [1, 2, 3, 4, 5, 6]
    after = loss(ROWS, read_weights(last))
    assert after < loss(ROWS, tiny) - 0.5
    assert loss(ROWS, read_weights(last), MLX) == pytest.approx(after, abs=1e-3)


@both
def test_the_loss_is_on_the_target_alone_and_weighted_by_row(fit, loss, tiny, plain, backend):
    rows, weights, tokens = (
        [ROWS[0], java("a b c d e f g h", " i j")],
        [1.0, 0.25],
        ChatTokenizer(tiny),
    )
    sizes = [len(tokens.example(plain.request(row), row.tests).target) for row in rows]
    total = sum(loss([row], tiny) * n * w for row, n, w in zip(rows, sizes, weights, strict=True))
    targets = [target_for(r, r.tests, weight=w) for r, w in zip(rows, weights, strict=True)]
    for shape in ({"batch_size": 2, "accumulation": 1}, {}):
        trained, _ = fit(targets, backend, **shape)
        assert trained.curve[0].loss == pytest.approx(total / sum(sizes), rel=1e-4)


@both
def test_dpo_moves_towards_the_chosen_reply(fit, loss, tiny, backend):
    trained, last = fit(PAIRS, backend, method="dpo")
    assert trained.curve[0].loss == pytest.approx(math.log(2), abs=1e-4)
    bad = [replace(row, tests="{ bad }") for row in ROWS]
    before, after = (loss(bad, w) - loss(ROWS, w) for w in (tiny, read_weights(last)))
    assert after > before + 0.2


@both
@pytest.mark.parametrize(("method", "targets"), [("sft", TARGETS), ("dpo", PAIRS)])
def test_a_resumed_run_writes_the_same_bytes(
    fit, backend, method, targets, fresh_cache, interrupted, capsys, device
):
    settings = {"method": method, "epochs": 2, "lora": Lora(rank=2, dropout=0.3)}
    _, unbroken = fit(targets[:3], backend, **settings)
    fresh_cache()
    with interrupted(step=3):
        fit(targets[:3], backend, **settings)
    _, resumed = fit(targets[:3], backend, **settings)
    assert "resuming after step 2 of 3" in capsys.readouterr().err
    for name, (_, b) in read_adapter(unbroken).factors.items():
        np.testing.assert_allclose(read_adapter(resumed).factors[name][1], b, atol=1e-3)
    assert device == "cuda" or files(resumed.parent) == files(unbroken.parent)


@pytest.mark.parametrize(("method", "targets"), [("sft", TARGETS), ("dpo", PAIRS)])
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_16_bits_train_much_as_float32_does(fit, loss, method, targets, dtype):
    half = Backend(dtype=dtype)
    (ours, last), (exact, _) = (fit(targets[:4], b, method=method) for b in (half, TORCH))
    assert [p.loss for p in ours.curve] == pytest.approx([p.loss for p in exact.curve], rel=0.05)
    adapted = read_weights(last)
    assert loss(ROWS[:2], adapted, half) == pytest.approx(loss(ROWS[:2], adapted), rel=0.02)


def test_another_seed_trains_another_adapter(fit):
    assert files(fit(TARGETS)[1]) != files(fit(TARGETS, seed=1)[1])


@both
def test_gradient_checkpointing_changes_no_result(fit, backend):
    lora = Lora(rank=2, dropout=0.0, layers=1)
    plain, saving = (
        [
            point.loss
            for point in fit(TARGETS, backend, lora=lora, gradient_checkpointing=on)[0].curve
        ]
        for on in (False, True)
    )
    assert saving == pytest.approx(plain, rel=1e-4)


@pytest.mark.slow
def test_two_processes_train_what_one_does_with_twice_the_batches(fit, device):
    if device == "cuda" and torch.cuda.device_count() < 2:
        pytest.skip("it needs two cards")
    backend = replace(TORCH, device=device)  # The other processes don't see the fixture.
    lora = Lora(rank=2, dropout=0.0)
    one, alone = fit(TARGETS, lora=lora)
    two, shared = fit(TARGETS, backend, lora=lora, accumulation=1, processes=2)
    assert [p.loss for p in two.curve] == pytest.approx([p.loss for p in one.curve], rel=1e-4)
    for name, (_, b) in read_adapter(alone).factors.items():
        np.testing.assert_allclose(read_adapter(shared).factors[name][1], b, atol=1e-3)


def test_rows_over_the_limit_are_counted_and_left_out(fit):
    long = target_for(java("x " * 40, "y"), "y")
    trained, _ = fit([long, *TARGETS[:2]], max_tokens=30)
    assert (trained.examples, trained.too_long) == (2, 1)
    with pytest.raises(InputError, match="none of the 1 training rows fits in 30 tokens"):
        fit([long], max_tokens=30)


@both
def test_training_that_diverges_or_changes_nothing_fails(fit, backend):
    with pytest.raises(InputError, match="NaN or infinity at step 1"):
        fit([replace(TARGETS[0], weight=1e38)], backend)
    with pytest.raises(InputError, match="changed nothing"):
        fit([replace(TARGETS[0], weight=0.0)], backend)


def test_wrong_settings_are_refused(fit):
    with pytest.raises(InputError, match="mlx back end cannot train with method `grpo`"):
        fit(TARGETS, MLX, method="grpo")
    with pytest.raises(InputError, match="have no qproj, only down_proj"):
        fit(TARGETS, lora=Lora(targets=("qproj", "v_proj")))
    with pytest.raises(InputError, match="not prepared for `dpo`"):
        fit(TARGETS, method="dpo")
    with pytest.raises(msgspec.ValidationError, match=r"lora\.rank"):
        msgspec.convert({"lora": {"rank": 0}}, Training)


def test_the_rate_warms_up_and_then_falls(tiny):
    training = Training(accumulation=1, learning_rate=1.0, final_learning_rate=0.2, warmup_steps=2)
    fields = {"weights": tiny, "backend": TORCH, "decoding": Decoding(), "work": "", "sandbox": {}}
    job = TrainingJob(training=training, rows=[None] * 4, **fields)
    assert [job.learning_rate(step) for step in range(5)] == pytest.approx([0.5, 1, 1, 0.6, 0.2])


def test_no_telemetry_is_sent(fit, fresh_cache, monkeypatch):
    from huggingface_hub.utils import _telemetry

    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr(_telemetry, "_start_telemetry_thread", lambda: pytest.fail("telemetry"))
    fit(TARGETS[:1])
    assert _telemetry._TELEMETRY_QUEUE.empty()


@pytest.fixture(scope="module")
def qwen(tokenizer, tmp_path_factory):
    """Qwen3.5 as it is published, with a vision tower and DeltaNet in three layers of four."""
    from transformers import Qwen3_5Config, Qwen3_5ForConditionalGeneration

    from suitesmith.lm.weights import pin

    text = {
        "vocab_size": len(tokenizer),
        "hidden_size": 16,
        "intermediate_size": 32,
        "head_dim": 32,
    }
    text |= {"num_hidden_layers": 32, "num_attention_heads": 2, "num_key_value_heads": 1}
    text |= {f"linear_{side}_head_dim": 32 for side in ("key", "value")}
    text |= {"linear_num_key_heads": 1, "linear_num_value_heads": 2, "initializer_range": 0.1}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2}
    torch.manual_seed(0)
    config = Qwen3_5Config(text_config=text, vision_config=vision | {"out_hidden_size": 16})
    folder = tmp_path_factory.mktemp("qwen")
    Qwen3_5ForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return pin(str(folder))


@pytest.mark.slow
@both
def test_the_studys_lora_reaches_every_projection_of_qwens_last_layers(fit, qwen, backend):
    lora = Lora(rank=16, alpha=32, layers=16)
    _, last = fit(TARGETS[:1], backend, qwen, lora=lora, gradient_checkpointing=True)
    mlp = [f"mlp.{name}_proj" for name in ("gate", "up", "down")]
    attention = [f"self_attn.{name}_proj" for name in "qkvo"]
    delta = ["linear_attn.out_proj", *(f"linear_attn.in_proj_{n}" for n in ("qkv", "z", "a", "b"))]
    adapter = read_adapter(last)
    assert adapter.scale == 2.0
    assert set(adapter.factors) == {
        f"{layer}.{name}"
        for layer in range(16, 32)
        for name in mlp + (attention if layer % 4 == 3 else delta)
    }
    ours, theirs = (load_engine(read_weights(last), b).logits(PROBE) for b in (TORCH, MLX))
    np.testing.assert_allclose(ours, theirs, atol=0.02)
    assert abs(ours - load_engine(qwen, TORCH).logits(PROBE)).max() > 0.2


@both
def test_qwens_adapter_has_the_names_of_its_checkpoint_and_loads_in_peft(
    fit, qwen, backend, tmp_path
):
    from peft import PeftModel
    from safetensors.numpy import load_file
    from transformers import AutoModelForCausalLM, AutoModelForImageTextToText

    _, last = fit(TARGETS[:1], backend, qwen, lora=Lora(rank=2, alpha=32, layers=1))
    saved = load_file(last / "adapter_model.safetensors")
    adapted = {re.sub(r"^base_model\.model\.|\.lora_[AB]", "", key) for key in saved}
    assert adapted < load_file(f"{qwen.model}/model.safetensors").keys()
    ours = load_engine(read_weights(last), TORCH).logits(PROBE)
    model = PeftModel.from_pretrained(AutoModelForImageTextToText.from_pretrained(qwen.model), last)
    theirs = model(input_ids=torch.tensor([list(PROBE)])).logits[0].detach().numpy()
    np.testing.assert_allclose(ours, theirs, atol=1e-3)
    with pytest.raises(ValueError, match="not found"):  # This class renames the layers.
        PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(qwen.model), last)
    write_peft(read_adapter(last), tmp_path, layers="model.layers")  # As earlier versions did.
    np.testing.assert_array_equal(load_engine(read_weights(tmp_path), TORCH).logits(PROBE), ours)


@pytest.mark.usefixtures("device")
def test_qwen_writes_the_same_in_a_padded_batch_as_alone(qwen):
    requests = [Request((Message("user", "word " * n),)) for n in (1, 9)]
    together, alone = (
        load_model(qwen, replace(TORCH, batch_size=size)).complete(
            requests, Decoding(max_new_tokens=3)
        )
        for size in (2, 1)
    )
    assert [reply.text for reply in together] == [reply.text for reply in alone]
