"""Mock servers that behave as hosted APIs, vLLM and Ollama are documented or reported to."""

import re

import pytest
from msgspec.structs import replace

from suitesmith.lm.backends.server import ServerError
from suitesmith.lm.chat import Decoding, Message, Request
from suitesmith.lm.generate import generate
from suitesmith.lm.models import open_model
from suitesmith.lm.prompts import Calls
from suitesmith.records.task import Task

QUESTION = Request((Message("user", "the question"),), seed=7)
TASK = Task(id="f", function="f", source="def f(x):\n    return x\n")
STANDARD = {"model", "messages", "temperature", "top_p", "frequency_penalty", "presence_penalty"}
LOCAL = {"chat_template_kwargs", "min_p", "repeat_penalty", "repetition_penalty", "top_k"}


def count_tokens(messages, continued):
    """A word is a token, and it takes two to start or end a turn."""
    words = sum(len(re.findall(r"\w+|\S", message["content"])) for message in messages)
    return words + 4 * len(messages) + (-2 if continued else 2)


class Compatible:
    """Accepts anything, and starts a new turn after an unfinished reply."""

    def __init__(self, content="answer", finish="stop"):
        self.content, self.finish, self.accepted = content, finish, []

    def __call__(self, path, body, key):
        if path != "/v1/chat/completions":
            return 404, {}
        if refusal := self.refusal(body):
            return refusal
        self.accepted.append(body)
        continued = body["messages"][-1]["role"] == "assistant" and self.continues(body)
        choice = {"message": {"content": self.reply(body)}, "finish_reason": self.finish}
        usage = {"prompt_tokens": count_tokens(body["messages"], continued)}
        return 200, {"choices": [choice], "usage": usage}

    def refusal(self, body):
        return None

    def continues(self, body):
        return False

    def reply(self, body):
        return self.content


def invalid(message):
    return 400, {"error": {"message": message, "type": "invalid_request_error"}}


class OpenAiReasoning(Compatible):
    def refusal(self, body):
        known = STANDARD | {"max_tokens", "max_completion_tokens", "seed", "reasoning_effort"}
        if unknown := body.keys() - known:
            return invalid(f"Unknown parameter: '{min(unknown)}'.")
        if barred := body.keys() & {"max_tokens", "top_p", "frequency_penalty", "presence_penalty"}:
            return invalid(f"Unsupported parameter: '{min(barred)}' is not supported.")
        if body.get("temperature", 1) != 1 or body.get("reasoning_effort") == "none":
            return invalid("Unsupported value: only the default value is supported.")
        return None


class RecentClaude(Compatible):
    def refusal(self, body):
        if {"temperature", "top_p"} <= body.keys():
            return invalid("`temperature` and `top_p` cannot both be specified for this model.")
        return None


class NewestClaude(Compatible):
    def refusal(self, body):
        if barred := body.keys() & {"temperature", "top_p", "top_k"}:
            return invalid(f"`{min(barred)}` is deprecated for this model.")
        return None


class Mistral(Compatible):
    def refusal(self, body):
        if unknown := body.keys() - STANDARD - {"max_tokens", "random_seed"}:
            detail = [{"type": "extra_forbidden", "loc": ["body", name]} for name in unknown]
            return 422, {"object": "error", "message": {"detail": detail}}
        if body["messages"][-1]["role"] == "assistant" and not self.continues(body):
            return invalid("Expected last role User or Tool (or Assistant with prefix True)")
        return None

    def continues(self, body):
        return body["messages"][-1].get("prefix")

    def reply(self, body):
        start = body["messages"][-1]["content"] if self.continues(body) else ""
        thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}
        return [thinking, {"type": "text", "text": start + self.content}]


class OlderVllm(Compatible):
    def refusal(self, body):
        if body.get("top_k") == 0:
            return invalid("top_k must be -1 (disable), or at least 1, got 0.")
        return None

    def continues(self, body):
        return body.get("continue_final_message") and body.get("add_generation_prompt") is False


PENALTIES = {"frequency_penalty", "presence_penalty"}


@pytest.mark.parametrize(
    ("kind", "sent", "left_out"),
    [
        (Compatible, {"max_tokens": 99, "top_k": 0, "reasoning_effort": "none"}, set()),
        (
            OpenAiReasoning,
            {"max_completion_tokens": 99, "seed": 7},
            LOCAL | PENALTIES | {"temperature", "top_p", "reasoning_effort"},
        ),
        (RecentClaude, {"temperature": 0}, {"top_p"}),
        (NewestClaude, {"max_tokens": 99}, {"temperature", "top_p", "top_k"}),
        (Mistral, {"random_seed": 7, "top_p": 1}, LOCAL | {"reasoning_effort"}),
        (OlderVllm, {"top_k": -1, "repetition_penalty": 1}, set()),
    ],
)
def test_every_setting_that_is_accepted_is_sent_and_the_rest_are_named(
    serve, capsys, kind, sent, left_out
):
    server = kind()
    model = open_model("name", endpoint=serve(server))
    [reply] = model.complete([QUESTION], Decoding(max_new_tokens=99))
    assert (reply.text, set(reply.left_out)) == ("answer", left_out)
    assert server.accepted[-1].items() >= sent.items()
    asked = len(server.accepted)
    model.complete([replace(QUESTION, seed=8)], Decoding(max_new_tokens=99))
    assert len(server.accepted) == asked + 1
    reported = re.findall("refuses them: (.*)", capsys.readouterr().err)
    assert reported == [", ".join(reply.left_out)] * bool(left_out)


def test_a_users_field_is_never_left_out(serve):
    model = open_model("name", endpoint=serve(Mistral()), fields={"typo": 1})
    with pytest.raises(ServerError, match=r"answered 422.*typo"):
        model.complete([QUESTION], Decoding())


@pytest.mark.parametrize("kind", [OlderVllm, Mistral])
def test_calls_are_drawn_from_a_server_that_continues_a_reply(serve, prompt_named, kind):
    server, prompt = (
        kind("([1, 2]) == [1", "length"),
        replace(prompt_named("calls"), calls=Calls(count=3)),
    )
    generated = generate([TASK], open_model("name", endpoint=serve(server)), prompt, Decoding())
    assert generated.replies[0].reply.endswith("assert f([1, 2]) == ...\n```")
    assert ("min_p" in generated.left_out) == (kind is Mistral)
    assert len({body.get("seed", body.get("random_seed")) for body in server.accepted[-3:]}) == 3


@pytest.mark.parametrize("kind", [Compatible, OpenAiReasoning])
def test_calls_are_refused_where_a_reply_cannot_be_continued(serve, prompt_named, kind):
    model = open_model("name", endpoint=serve(kind()))
    with pytest.raises(ServerError, match="cannot continue a reply"):
        generate([TASK], model, prompt_named("calls"), Decoding())


@pytest.mark.parametrize(
    ("content", "finish", "expected"),
    [
        ("```python\ndraft\n```\n</think>\n\n```python\nx\n```", "stop", "```python\nx\n```"),
        ("```python\ndraft\n```\nBut wait", "length", ""),
    ],
)
def test_a_draft_inside_thinking_that_the_template_opened_is_no_answer(
    serve, content, finish, expected
):
    class Thinker(Compatible):
        def reply(self, body):
            return self.content if "the question" in str(body) else "Easy.\n</think>\n\nOK"

    model = open_model("name", endpoint=serve(Thinker(content, finish)))
    [reply] = model.complete([QUESTION], Decoding())
    assert (reply.text, reply.finish) == (expected, "stop" if expected else "no_content")


def ollama(path, body, key):
    """Its model thinks unless told not to, and has a context of at most 16,384 tokens."""
    if body is None:
        return 200, "Ollama is running"
    assert body["stream"] is False
    messages = body.get("messages") or [{"content": body["prompt"]}]
    read, context = count_tokens(messages, False), min(body["options"].get("num_ctx", 4096), 16384)
    if read > context and body.get("truncate") is False:
        return 400, {"error": "the input length exceeds the context length"}
    answer = {"done": True, "prompt_eval_count": read if read <= context else context // 2}
    if path == "/api/generate":
        return 200, answer | {"response": "continued" if body.get("raw") else "chatted"}
    if body.get("think", True):
        return 200, answer | {"message": {"content": "", "thinking": "hm"}, "done_reason": "length"}
    return 200, answer | {"message": {"content": f"top_k {body['options']['top_k']}"}}


def test_ollama_does_not_think_cut_or_apply_its_template(serve):
    model = open_model("name", endpoint=serve(ollama), fields={"top_k": 20})
    long, too_long = (Request((Message("user", "word " * n),)) for n in (6_000, 20_000))
    replies = model.complete([QUESTION, long, too_long, Request("a", " b ")], Decoding())
    assert [reply.text for reply in replies] == ["top_k 20", "top_k 20", "", " b continued"]
    assert (replies[1].prompt_tokens, replies[2].finish) == (6_006, "prompt_too_long")
    assert model.complete([QUESTION], Decoding(thinking=True))[0].finish == "no_content"
