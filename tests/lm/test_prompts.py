import ast
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.lm.backends.draft import ReplyDraft
from suitesmith.lm.backends.endings import end_of_code, in_loop, without_thinking
from suitesmith.lm.chat import Decoding, Message, Request
from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.tokens import ChatTokenizer, token_counter
from suitesmith.lm.weights import Weights
from suitesmith.records.task import Task
from suitesmith.suites.fences import fenced


@pytest.fixture(scope="module")
def tokens(smollm):
    return ChatTokenizer(smollm)


@pytest.mark.parametrize("name", ["few", "style"])
def test_the_suites_shown_in_prompts_pass(name, prompt_named, runner):
    shots = prompt_named(name).examples
    assert len(shots) == 2
    for shot in shots:
        assert runner.run_suite(Task(id="", source=shot.source), shot.tests).reason is None
        assert ast.parse(shot.source).body[0].name == shot.function


def test_a_request_names_the_task_and_leaves_its_code_alone(prompt_named):
    task = Task(id="", source='def f():\n    return "$module ${x}"', module="a.b", function="f")
    request = prompt_named("few").request(task)
    assert [turn.role for turn in request.prompt] == ["system", *["user", "assistant"] * 2, "user"]
    assert "`a.b`" in request.prompt[0].content
    assert request.prompt[-1].content == f"```python\n{task.source}\n```"
    assert request.prefill == "```python\nfrom a.b import f\n\n\ndef test_"


def test_a_prompt_file_may_have_a_byte_order_mark_and_crlf(tmp_path):
    (path := tmp_path / "p.toml").write_bytes(b'\xef\xbb\xbfuser = """a\r\n$code"""\r\n')
    assert load_prompt(path).user == "a\n$code"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b'user = "$cod"', "`user` may use only"),
        (b'user = "5 $"', "for a dollar sign"),
        (b'user = ""\nsytem = ""', "sytem"),
        (b'user = "Test it."', "must show the code"),
        (b"user = ", "p.toml"),
        (b'user = ""\nchat = false\nsystem = "x"', "no `system`"),
        ('user = ""'.encode("utf-16"), "UTF-8"),
        (b"user = " + b"[" * 5000, "p.toml"),
    ],
)
def test_a_bad_prompt_file_is_named(tmp_path, text, message):
    (path := tmp_path / "p.toml").write_bytes(text)
    with pytest.raises(InputError, match=message):
        load_prompt(path)


@given(st.text("`\n a", max_size=30))
def test_no_code_closes_its_own_fence(code):
    assert end_of_code(fenced(code) + "\nmore") == len(fenced(code))


def test_only_a_fence_at_the_start_of_a_line_ends_the_code():
    assert end_of_code('```python\nx = "```"\n') is None
    text = "```bash\npytest\n```\n```python\nx\n```"
    assert end_of_code(text + "\nDone.") == len(text)


def test_a_loop_is_three_rounds_of_a_long_enough_stretch():
    stretch = list(range(20))
    assert in_loop([99, *stretch * 3])
    assert not in_loop([99, *stretch * 3][:-1])
    assert not in_loop([1, 2] * 20)
    assert in_loop([1, 2] * 24)


def test_thinking_is_left_out():
    assert without_thinking("<think>```a```</think>\n\nb") == "b"
    assert without_thinking("<think>a") is None
    assert without_thinking("x = '</think>'") == "x = '</think>'"


def test_training_and_generation_see_the_same_tokens(tokens, prompt_named, examples, smollm):
    prompt, example = prompt_named("zero"), examples[0]
    request, reply = prompt.request(example), prompt.target(example)
    row = tokens.example(request, reply)
    assert row.prompt == tokens.prompt(request)
    turns = [{"role": m.role, "content": m.content} for m in request.prompt]
    turns.append({"role": "assistant", "content": reply})
    theirs = tokens.tokenizer.apply_chat_template(turns, return_dict=False)
    assert row.prompt + row.target == theirs[:-1]  # The template adds a newline after the turn.
    assert tokens.text(row.target) == reply.removeprefix(request.prefill) + "<|im_end|>"
    assert token_counter(smollm, prompt)(example) == len(row)


def test_a_reply_that_does_not_start_with_the_prefill_is_learnt_whole(tokens):
    row = tokens.example(Request((Message("user", "a"),), "```python"), "Because.")
    assert tokens.text(row.prompt).endswith("assistant\n")
    assert tokens.text(row.target) == "Because.<|im_end|>"


def test_no_token_spans_the_end_of_a_plain_prompt(tokens):
    row = tokens.example(Request("void te"), "st() {}")
    assert row.prompt == tokens.prompt(Request("void te"))
    assert tokens.text(row.target[:-1]) == "st() {}"


def test_code_that_mentions_a_control_token_stays_text(tokens):
    def ends(text):
        ids = tokens.prompt(Request((Message("user", text),), text))
        assert tokens.text(ids).count(text) == 2
        return ids.count(tokens.end_of_turn)

    assert ends("x = '<|im_end|>'") == ends("x = 1")


def test_reasoning_comes_before_the_suite_only_if_asked(prompt, examples):
    example = replace(examples[0], reasoning="One path.\n")
    assert prompt.target(example, reasoning=True) == "One path.\n\n" + prompt.target(example)
    assert prompt.target(example).startswith("```python\n")


def test_the_models_own_template_decides_thinking_and_the_end_of_a_turn(tiny, tmp_path):
    weights = Weights(str(shutil.copytree(tiny.model, tmp_path / "model")))
    Path(weights.model, "chat_template.jinja").write_text(
        "{% for m in messages %}"
        "{% if m.role == 'system' %}{{ raise_exception('no system role') }}{% endif %}"
        "{{ m.content }}<|endoftext|>{% endfor %}"
        "{% if add_generation_prompt %}<think>{% if not enable_thinking %}</think>{% endif %}"
        "{% endif %}"
    )
    request = Request((Message("user", "a"),))
    quiet, thinking = ChatTokenizer(weights), ChatTokenizer(weights, thinking=True)
    assert quiet.text(quiet.prompt(request)) == "a<|endoftext|><think></think>"
    assert quiet.text(quiet.example(request, " b").target) == " b<|endoftext|>"
    draft = ReplyDraft(request, Decoding(thinking=True), thinking)
    for token in thinking.tokenizer("hm</think> b<|endoftext|>").input_ids:
        draft.add(token)
    assert draft.completion().text == "b"
    with pytest.raises(InputError, match="no system role"):
        quiet.prompt(Request((Message("system", "a"),)))


def test_a_template_that_states_the_date_gives_the_same_prompt_every_day(smollm):
    tokens = ChatTokenizer(smollm)
    tokens.tokenizer.chat_template = "{{ strftime_now('%d %B %Y') }}: {{ messages[0].content }}"
    assert tokens.text(tokens.prompt(Request((Message("user", "a"),)))) == "01 January 2026: a"
