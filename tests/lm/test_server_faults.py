"""Full contexts, rate limits and the environment, with the messages that real servers send."""

import threading

import httpx2
import pytest

from suitesmith.lm.backends.server import ServerError, faults
from suitesmith.lm.calls import CallSamples, why_no_call
from suitesmith.lm.chat import Completion, Decoding, Message, Request
from suitesmith.lm.models import open_model

QUESTIONS = [Request((Message("user", "the question"),), seed=seed) for seed in range(1, 7)]
ANSWER = {"choices": [{"message": {"content": "answer"}, "finish_reason": "stop"}]}


def texts(endpoint, requests=QUESTIONS[:1], **options):
    replies = open_model("name", endpoint=endpoint, **options).complete(requests, Decoding())
    return [reply.text or reply.finish for reply in replies]


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each wait, which then takes no time."""
    seconds = []
    monkeypatch.setattr(faults, "sleep", seconds.append)
    return seconds


def test_requests_that_fill_a_shared_context_are_sent_fewer_at_a_time(serve, capsys):
    slots = threading.Barrier(2)

    def llama_cpp(path, body, key):
        if "the question" not in str(body):
            return 200, ANSWER
        try:
            slots.wait(timeout=0.1)
        except threading.BrokenBarrierError:
            slots.reset()
            return 200, ANSWER
        return 500, {"error": {"code": 500, "message": "Context size has been exceeded."}}

    assert texts(serve(llama_cpp), QUESTIONS) == ["answer"] * 6
    assert "sending 2 at a time" in capsys.readouterr().err


@pytest.mark.parametrize("fields", [{}, {"max_tokens": 3000}])
@pytest.mark.parametrize(
    "refusal",
    [
        "This model's maximum context length is 1000 tokens. However, you requested {total} tokens "
        "({prompt} in the messages, {cap} in the completion).",
        "'max_tokens' or 'max_completion_tokens' is too large: {cap}. This model's maximum context "
        "length is 1000 tokens and your request has {prompt} input tokens",
        "max_tokens={cap} cannot be greater than max_model_len=max_total_tokens=1000.",
    ],
)
def test_a_cap_that_overflows_the_context_is_lowered(serve, refusal, fields):
    caps = []

    def vllm(path, body, key):
        if body is None:
            return 404, {}
        prompt, cap = len(body["messages"][0]["content"]), body["max_tokens"]
        if (total := prompt + cap) > 1000:
            return 400, {"error": {"message": refusal.format(total=total, prompt=prompt, cap=cap)}}
        caps.append(cap)
        return 200, ANSWER | {"usage": {"prompt_tokens": prompt}}

    requests = [Request((Message("user", "x" * length),)) for length in (900, 1100)]
    assert texts(serve(vllm), requests, fields=fields) == ["answer", "prompt_too_long"]
    assert caps[-1] == 99


def test_a_cap_that_cannot_be_fitted_is_an_error(serve):
    def server(path, body, key):
        fits = body is None or body["max_tokens"] < 1000
        return (200, ANSWER) if fits else (400, {"error": "max_tokens exceeds the context window"})

    with pytest.raises(ServerError, match="lower the token cap"):
        texts(serve(server))


def test_a_limit_by_the_minute_is_waited_out_and_probes_are_not_repeated(serve, waits):
    accepted = []

    def three_a_minute(path, body, key):
        if body is None:
            return 404, {}
        if sum(at > sum(waits) - 60 for at in accepted) >= 3:
            return 429, {"error": "Rate limit reached"}
        accepted.append(sum(waits))
        return (400, {"error": "Unknown parameter: min_p"}) if "min_p" in body else (200, ANSWER)

    endpoint = serve(three_a_minute, headers=())
    assert texts(endpoint) == ["answer"]
    assert len(accepted) > 10
    accepted.clear()
    assert texts(endpoint) == ["answer"]
    assert len(accepted) == 3


def test_a_request_waits_its_turn_for_as_long_as_others_succeed(waits):
    retrier = faults.Retrier(faults.Backend(retries=1))

    def unlucky():
        if len(waits) == 10:
            return "answer"
        retrier.call(lambda: "another thread's answer", alone=False)
        raise faults.BusyError("busy")

    assert retrier.call(unlucky, alone=False) == "answer"


@pytest.mark.parametrize(
    ("headers", "error", "expected"),
    [
        ({"Retry-After": "7"}, "slow down", [7] * 4),
        ({"Retry-After": "86400"}, "slow down", []),
        ({}, "insufficient_quota", []),
    ],
)
def test_a_lasting_limit_stops_the_run(serve, waits, headers, error, expected):
    with pytest.raises(ServerError, match=f"answered 429.*{error}"):
        texts(serve(lambda *_: (429, {"error": error}), headers=headers.items()))
    assert waits == expected


@pytest.fixture
def private_environment(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"private-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Token: private")
    monkeypatch.delenv("SUITESMITH_API_KEY", raising=False)


def test_nothing_of_the_environment_is_sent_and_no_proxy_is_used_on_this_machine(
    serve, private_environment, monkeypatch
):
    direct, proxied = [], []
    monkeypatch.setenv("http_proxy", serve(lambda *_: (502, {}), received=proxied))
    monkeypatch.setenv("no_proxy", "")
    assert texts(serve(lambda *_: (200, ANSWER), received=direct)) == ["answer"]
    assert direct
    assert "private" not in str(direct)
    assert not proxied


def test_openai_is_sent_its_own_variables(private_environment, fresh_cache, monkeypatch):
    sent = []

    def answer(transport, request):
        sent.append({value for value in request.headers.values() if "private" in value})
        return httpx2.Response(200, json=ANSWER)

    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", answer)
    texts("https://api.openai.com/v1")
    assert sent[-1] == {"Bearer private-API_KEY", "private-ORG_ID", "private-PROJECT_ID"}


def test_a_redirect_is_not_followed(serve):
    elsewhere = []
    location = serve(lambda *_: (200, ANSWER), received=elsewhere)
    with pytest.raises(ServerError, match=f"it has moved to {location}"):
        texts(serve(lambda *_: (307, {}), headers=[("Location", location)]))
    assert not elsewhere


@pytest.mark.parametrize(
    ("finishes", "why"),
    [
        (["prompt_too_long"], "the prompt does not fit the model's context"),
        (["length", "length"], "every call was cut off; raise the token cap"),
        (["length", "stop"], None),
    ],
)
def test_the_cause_is_named_when_no_call_came(finishes, why):
    assert why_no_call([CallSamples([], [Completion("", finish) for finish in finishes])]) == why
