import json
import shutil
from pathlib import Path

import pytest
import torch
from msgspec.structs import replace

from suitesmith.errors import InputError, SetupError
from suitesmith.lm.backends import decoder, local
from suitesmith.lm.backends.draft import ReplyDraft
from suitesmith.lm.backends.packed import can_pack
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.backends.torch import choose_device, choose_dtype, load_base
from suitesmith.lm.chat import Decoding, Message, Request
from suitesmith.lm.generate import generate
from suitesmith.lm.models import load_model, open_model
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.weights import pin, read_weights
from suitesmith.records.files import write_json
from suitesmith.records.task import Task

BACKEND = Backend(dtype="float32", batch_size=3)
SHORT = Decoding(max_new_tokens=6)
REQUESTS = [Request((Message("user", "word " * n + "end"),)) for n in (9, 0, 70, 3, 4, 30, 1)]


def one_by_one(weights, requests, count):
    model, tokens = load_base(weights, BACKEND), ChatTokenizer(weights)
    for request in requests:
        ids = tokens.prompt(request)
        out = model.generate(torch.tensor([ids]), max_new_tokens=count(ids), do_sample=False)
        yield out[0, len(ids) :].tolist()


GRANITE = {"num_local_experts": 0, "shared_intermediate_size": 32, "mamba_n_heads": 4}
GRANITE |= {"position_embedding_type": "rope", "attention_multiplier": 0.2, "logits_scaling": 4}
QWEN_3_5 = {"layer_types": ["linear_attention", "full_attention"], "head_dim": 8}
QWEN_3_5 |= {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
QWEN_3_5 |= {"linear_num_key_heads": 2, "linear_num_value_heads": 2}


@pytest.mark.parametrize(
    ("kind", "changes", "packed"),
    [
        ("llama", {}, True),
        ("qwen2", {}, True),
        ("qwen3", {"head_dim": 8}, True),
        ("mistral", {"sliding_window": None}, True),
        ("gpt2", {"num_key_value_heads": 4}, True),
        ("smollm3", {"no_rope_layers": [1, 0], "pad_token_id": 0}, True),
        ("granitemoehybrid", GRANITE | {"layer_types": ["attention"] * 2}, True),
        ("mistral", {"sliding_window": 8}, False),
        ("gemma2", {"layer_types": ["full_attention"] * 2, "head_dim": 8}, False),
        ("qwen3_5_text", QWEN_3_5, False),
    ],
)
@pytest.mark.usefixtures("device")
def test_batches_write_what_generate_writes_alone(make_model, kind, changes, packed):
    weights = make_model(kind, **changes)
    tokens = ChatTokenizer(weights)
    requests = [REQUESTS[0], *REQUESTS, REQUESTS[-1]]
    drafts = [ReplyDraft(request, SHORT, tokens) for request in requests]
    assert can_pack(load_base(weights, BACKEND)) == packed
    if packed:
        for draft in drafts:  # Rows leave at different times, and others take their places.
            draft.limit = 2 + len(draft.prompt) % 5
    limits = {tuple(draft.prompt): draft.limit for draft in drafts}
    assert len(list(local.load_engine(weights, BACKEND).write(drafts))) == len(drafts)
    expected = one_by_one(weights, requests, lambda ids: limits[tuple(ids)])
    assert [draft.written for draft in drafts] == list(expected)


@pytest.mark.parametrize("right", [0, 2, 5])
@pytest.mark.parametrize("temperature", [0.0, 0.3])
def test_guesses_save_steps_and_change_no_reply(tiny, monkeypatch, right, temperature):
    engine, tokens, steps = (
        local.load_engine(tiny, replace(BACKEND, device="cpu")),
        ChatTokenizer(tiny),
        [],
    )

    def written(guess):
        monkeypatch.setattr(decoder, "guess", lambda ids: steps.append(1) or guess(len(ids) - 1))
        decoding = Decoding(max_new_tokens=12, temperature=temperature)
        [draft] = engine.write([ReplyDraft(Request("a"), decoding, tokens)])
        return draft.written

    reply = written(lambda _: [])
    steps.clear()
    assert written(lambda done: [*reply[done : done + right], 7, 7]) == reply
    assert len(steps) == 12 // (right + 1)


def test_a_guess_is_what_followed_the_same_tokens_before():
    assert decoder.guess([1, 2, 3, 4, 5, 9, 2, 7, 1, 2]) == [3, 4]
    assert decoder.guess([1, 2, 3]) == []


def texts(weights, backend, requests, decoding):
    return [c.text for c in load_model(weights, backend).complete(requests, decoding)]


@pytest.mark.parametrize(("temperature", "top_p"), [(0.0, 1.0), (0.2, 1.0), (0.3, 0.5)])
@pytest.mark.usefixtures("device")
def test_mlx_writes_what_transformers_writes(tiny, temperature, top_p):
    decoding = Decoding(max_new_tokens=3, temperature=temperature, top_p=top_p)
    requests = [*REQUESTS[3:], replace(REQUESTS[3], seed=1)]  # Two of them share a prompt.
    ours = texts(tiny, replace(BACKEND, kind="mlx"), requests, decoding)
    assert ours == texts(tiny, BACKEND, requests, decoding)


@pytest.mark.parametrize(("top_p", "allowed"), [(0.4, {2}), (0.7, {2, 0}), (1.0, {2, 0, 1})])
def test_top_p_keeps_the_fewest_tokens_that_have_that_probability(tiny, top_p, allowed):
    draft = ReplyDraft(Request("a"), Decoding(temperature=1.0, top_p=top_p), ChatTokenizer(tiny))
    logits = torch.tensor([0.3, 0.2, 0.5]).log()
    assert {decoder._choose(logits, draft) for _ in range(100)} == allowed


@pytest.mark.usefixtures("device")
def test_more_samples_leave_the_first_ones_as_they_were(tiny, prompt, examples):
    def replies(**settings):
        decoding = Decoding(max_new_tokens=4, temperature=0.5, **settings)
        return generate(examples[:2], load_model(tiny, BACKEND), prompt, decoding).replies

    three = replies(samples=3)
    assert [(r.id, r.sample) for r in three] == [(f"add{n}", k) for n in (0, 1) for k in (0, 1, 2)]
    assert len({reply.reply for reply in three}) == 6
    assert replies(samples=2) == [reply for reply in three if reply.sample < 2]
    assert not set(replies(samples=3, seed=1)) & set(three)
    with pytest.raises(InputError, match="greedy samples would all be the same"):
        generate(examples, None, prompt, Decoding(samples=2))


def test_the_gpu_can_be_turned_off_and_a_missing_one_is_named(tiny, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert choose_device(Backend()) == "mps"
    assert local.load_engine(tiny, Backend(device="cpu")).model.device.type == "cpu"
    with pytest.raises(SetupError, match="set to cuda, which torch cannot find"):
        local.load_engine(tiny, Backend(device="cuda"))


@pytest.mark.usefixtures("device")
def test_a_sample_depends_on_its_seed_and_not_on_its_neighbours(tiny):
    warm = Decoding(max_new_tokens=4, temperature=0.3)
    requests = [replace(REQUESTS[0], seed=seed) for seed in range(4)]
    together = texts(tiny, BACKEND, requests + REQUESTS[1:], warm)[:4]
    assert len(set(together)) == 4
    assert texts(tiny, BACKEND, requests[2:3], warm) == together[2:3]


@pytest.mark.usefixtures("device")
def test_an_interrupted_run_keeps_its_finished_lots(tiny, fresh_cache, monkeypatch):
    backend, lots = replace(BACKEND, batch_size=1), []
    expected = texts(tiny, backend, REQUESTS, SHORT)
    fresh_cache()
    engine = local.load_engine(tiny, backend)

    class Interrupted:
        def write(self, drafts):
            lots.append(len(drafts))
            if len(lots) == 2:
                raise KeyboardInterrupt
            return engine.write(drafts)

    monkeypatch.setattr(local, "load_engine", lambda *_: Interrupted())
    with pytest.raises(KeyboardInterrupt):
        texts(tiny, backend, REQUESTS, SHORT)
    assert texts(tiny, backend, REQUESTS, SHORT) == expected
    assert texts(tiny, backend, REQUESTS, SHORT) == expected
    assert lots == [4, 3, 3]


@pytest.mark.usefixtures("device")
def test_a_prompt_beyond_the_context_is_reported(tiny, prompt, capsys):
    tasks = [Task(id=str(n), source="x " * n, function="f") for n in (600, 470, 1)]
    decoding = Decoding(max_new_tokens=20, stop_in_loop=False)
    long, tight, short = generate(tasks, load_model(tiny, BACKEND), prompt, decoding).replies
    assert (long.reply, long.finish) == ("", "prompt_too_long")
    assert (tight.prompt_tokens + tight.tokens, tight.cut_off) == (512, True)
    assert (short.tokens, short.finish) == (20, "length")
    assert "1 of 3 replies are empty" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("prefill", "said", "text", "finish"),
    [
        ("```python\n", "x = '```'\n```\nDone.", "```python\nx = '```'\n```", "stop"),
        ("a", " b<|im_end|> c", "a b", "stop"),
        ("", "<think>```python\nx\n```</think>y<|im_end|>", "y", "stop"),
        ("", "```python\nx\n</think>\n\ny<|im_end|>", "y", "stop"),
        ("", "```python\n# </think>\n```", "```python\n# </think>\n```", "stop"),
        ("", "<think>" + " ".join(map(str, range(60))), "", "no_content"),
        ("", " again" * 60, " again" * 48, "loop"),
    ],
)
def test_where_a_reply_ends(smollm, prefill, said, text, finish):
    tokens = ChatTokenizer(smollm)
    draft = ReplyDraft(Request("?", prefill), Decoding(max_new_tokens=55), tokens)
    stream = iter(tokens.tokenizer(said).input_ids)
    while draft.finish is None:
        draft.add(next(stream))
    assert (draft.completion().text, draft.completion().finish) == (text, finish)


@pytest.mark.parametrize(("flag", "dtype"), [("avx2", "float32"), ("amx_bf16", "bfloat16")])
def test_the_number_type_follows_the_processor(monkeypatch, flag, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {flag: True})
    assert choose_dtype(Backend(device="cpu")) == getattr(torch, dtype)


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_generation_works_in_16_bits_and_from_an_empty_prompt(tiny, dtype):
    [reply] = load_model(tiny, Backend(dtype=dtype)).complete([Request("")], SHORT)
    assert reply.tokens == 6


@pytest.mark.parametrize(("native", "dtype"), [(True, torch.bfloat16), (False, torch.float16)])
def test_a_card_always_gets_16_bits(monkeypatch, native, dtype):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: native)
    assert choose_dtype(Backend()) == dtype


def test_a_revision_file_pins_a_commit_or_a_folders_contents(smollm, tiny, tmp_path):
    assert len(smollm.revision) == 40
    assert pin(f"{smollm.model}@{smollm.revision}") == smollm
    write_json(tmp_path / "model.json", smollm)
    assert read_weights(tmp_path / "model.json") == smollm
    folder = shutil.copytree(tiny.model, tmp_path / "copy")
    assert pin(str(folder)).revision == tiny.revision
    (folder / "config.json").write_text("{}")
    assert pin(str(folder)).revision != tiny.revision


def test_what_is_no_model_is_an_input_error(tiny, tmp_path):
    with pytest.raises(InputError, match="neither a folder nor a model"):
        open_model(str(tmp_path / "absent"))
    with pytest.raises(InputError, match=r"config\.json"):
        open_model(str(tmp_path)).complete(REQUESTS, SHORT)
    config = Path(shutil.copytree(tiny.model, tmp_path / "deeper"), "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": 3}))
    with pytest.raises(InputError, match=r"finds no model\.layers\.2"):
        texts(pin(str(config.parent)), BACKEND, REQUESTS, SHORT)


def test_the_real_model_writes_a_test(smollm, prompt_named, examples):
    model = open_model(smollm.model)
    generated = generate(examples[1:2], model, prompt_named("zero"), Decoding(max_new_tokens=12))
    assert "\ndef test_add():\n    assert add(" in generated.replies[0].reply
    assert generated.seconds > 0
