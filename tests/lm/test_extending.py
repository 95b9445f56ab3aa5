"""Users' own methods and rewards, and their fields for transformers and TRL."""

import importlib
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.lm.adapters import PROBE, read_adapter
from suitesmith.lm.backends.draft import ReplyDraft
from suitesmith.lm.backends.local import load_engine
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding, Request
from suitesmith.lm.models import load_model
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.training.methods import find_method
from suitesmith.lm.training.prepare import prepare
from suitesmith.lm.training.records import target_for
from suitesmith.lm.training.settings import Lora, Sampling, Training
from suitesmith.lm.training.train import train
from suitesmith.lm.weights import read_weights

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
TORCH, SHORT = Backend(dtype="float32"), Decoding(max_new_tokens=4)
QUICK = Training(lora=Lora(rank=2), accumulation=1, learning_rate=0.02, warmup_steps=0)


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """The page's module, in the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (path := tmp_path / "mine" / "ideas.py").parent.mkdir()
    path.write_text(re.search(r"(?ms)^```python.*?\n(.*?)^```", PAGE)[1])
    importlib.invalidate_caches()
    yield path
    for name in "mine", "mine.ideas":
        sys.modules.pop(name, None)


@pytest.fixture
def fit(tiny, prompt, examples, tmp_path_factory, device, fresh_cache):
    def fit(backend=TORCH, targets=None, weights=tiny, **changes):
        targets = targets or [target_for(row, prompt.target(row)) for row in examples[:2]]
        out = tmp_path_factory.mktemp("trained") / "out"
        trained = train(targets, weights, prompt, replace(QUICK, **changes), backend, SHORT, out)
        return trained, out / f"step-{trained.steps}"

    return fit


@pytest.mark.parametrize("kind", ["transformers", "mlx"])
def test_a_users_method_makes_its_targets_and_trains(mine, fit, tiny, prompt, examples, kind):
    name, rows = "mine.ideas:ShortSuites", [replace(examples[0], tests="x = 1\n" * 50)]
    [target], _ = prepare(rows, name, tiny, prompt, TORCH, SHORT, Sampling(), each=None)
    assert target.weight == 80 / 300
    assert fit(replace(TORCH, kind=kind), [target], method=name)[0].method == name


def test_any_file_of_a_users_package_is_part_of_its_key(mine):
    method = find_method("mine.ideas:ShortSuites")
    before = method.code_key(None, with_imports=False)
    mine.with_name("helpers.py").write_text("LIMIT = 3\n")
    assert method.code_key(None, with_imports=False) != before


def test_grpo_takes_a_users_reward(mine, fit):
    mine.write_text(mine.read_text() + "\n\ndef broken(**columns):\n    return [1.0]\n")
    settings = {"method": "grpo", "sampling": Sampling(samples=4, level="written")}
    trained, _ = fit(reward="mine.ideas:kills_per_length", **settings)
    assert all(-0.1 < step.reward < 0 for step in trained.curve)
    with pytest.raises(InputError, match=r"each of its 4 completions, and gave \[1.0\]"):
        fit(reward="mine.ideas:broken", **settings)


def test_fields_reach_trl(fit, examples):
    plain, decayed = (read_adapter(fit(trl=trl)[1]).factors for trl in ({}, {"weight_decay": 9.0}))
    assert all(abs(decayed[name][0]).sum() < abs(a).sum() for name, (a, _) in plain.items())
    pairs = [target_for(examples[0], "ok", rejected="bad")]
    trained, _ = fit(targets=pairs, method="dpo", trl={"loss_type": ["ipo"]})
    assert trained.curve[0].loss == pytest.approx((1 / (2 * QUICK.beta)) ** 2, rel=0.01)
    with pytest.raises(InputError, match=r"SFTConfig refuses.*typo"):
        fit(trl={"typo": 1})


def test_dvclive_records_the_loss(fit, tmp_path, monkeypatch):
    pytest.importorskip("dvclive")
    monkeypatch.chdir(tmp_path)
    trained, _ = fit(trl={"report_to": "dvclive"})
    rows = (tmp_path / "dvclive/plots/metrics/loss.tsv").read_text().splitlines()[1:]
    assert [float(row.split()[-1]) for row in rows] == [step.loss for step in trained.curve]


def test_fields_reach_from_pretrained(fit, tiny):
    fields = {"device_map": "auto", "attn_implementation": "eager"}
    backend = replace(TORCH, from_pretrained=fields)
    engine = load_engine(read_weights(fit(backend)[1]), backend)
    assert engine.model.config._attn_implementation == "eager"
    with pytest.raises(InputError, match="typo"):
        load_engine(tiny, replace(TORCH, from_pretrained={"typo": 1}))


@pytest.mark.filterwarnings("error:.*autograd kernel was not registered")
def test_a_model_in_4_bits_trains_and_writes(fit, make_model):
    pytest.importorskip("bitsandbytes")
    weights = make_model(hidden_size=64, intermediate_size=64, initializer_range=0.1)
    backend = replace(TORCH, from_pretrained={"quantization_config": {"load_in_4bit": True}})
    adapted = read_weights(fit(backend, weights=weights)[1])
    base, tuned = (load_engine(each, backend) for each in (weights, adapted))
    assert tuned.model.is_loaded_in_4bit
    assert not np.allclose(base.logits(PROBE), tuned.logits(PROBE), atol=0.01)
    assert load_model(adapted, backend).complete([Request("a")], SHORT)[0].tokens


def test_a_rollout_from_vllm_ends_by_our_rules(tiny):
    from suitesmith.lm.training.trainers.grpo import write_with_vllm

    tokens = ChatTokenizer(tiny)
    replies = [tokens.tokenizer(text).input_ids for text in ("(1) == 2", "(1, ")]

    def generate(prompts, images, num_generations):
        return prompts, replies, [[[-0.5]] * len(reply) for reply in replies], None, None

    trainer = SimpleNamespace(vllm_generation=SimpleNamespace(generate=generate), num_generations=2)
    drafts = [ReplyDraft(Request("a", "f", one_call=True), Decoding(), tokens) for _ in replies]
    logprobs = write_with_vllm(trainer, drafts)
    assert [draft.completion().text for draft in drafts] == ["f(1)", "f(1, "]
    assert [*map(len, logprobs)] == [len(draft.written) for draft in drafts]
