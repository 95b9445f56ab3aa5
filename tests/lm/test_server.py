"""A real server on loopback for what works, and a scripted one for faults and for resuming."""

import asyncio
import socket
import subprocess
import sys
import threading
import time

import pytest
from msgspec.structs import replace

from suitesmith.cache import cache_dir
from suitesmith.errors import InputError
from suitesmith.lm.backends.server import ServerError
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding, Message, Request, one_run
from suitesmith.lm.models import load_model, open_model
from suitesmith.lm.weights import Weights

SHORT = Decoding(max_new_tokens=4)
HELLO = Request((Message("user", "hello"),))


@pytest.fixture(scope="module")
def real_endpoint(tiny):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--model", tiny.model, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen([sys.executable, "-m", "mlx_lm", "server", *options]) as server:
        try:
            while server.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_a_real_server_writes_what_the_local_model_writes(tiny, real_endpoint):
    requests = [HELLO, Request((Message("system", "a"), Message("user", "b"))), Request("a", " b")]
    served = open_model(tiny.model, endpoint=real_endpoint).complete(requests, SHORT)
    local = load_model(tiny, Backend(dtype="float32")).complete(requests, SHORT)
    for theirs, ours in zip(served, local, strict=True):
        # This server drops a space at the start of what it generates.
        assert theirs.text.replace(" ", "") == ours.text.replace(" ", "")
        assert replace(theirs, text="", seconds=0) == replace(ours, text="", seconds=0)


def said(content, finish="stop", **usage):
    choice = {"message": {"content": content, "reasoning": "hm"}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": usage}


@pytest.fixture
def scripted(serve):
    """Takes answers, or a function of the body; gives a model and the requests that arrive.

    It accepts every setting, so the probes are answered here and not shown."""
    seen, script = [], []

    def answer(path, body, key):
        if body is None:
            return 404, {}
        if "the one word OK" in str(body):
            return said("OK")
        seen.append(body | {"authorization": key})
        return script[0](body) if callable(script[0]) else script.pop(0)

    endpoint = serve(answer)

    def start(*answers, **settings):
        script[:] = answers
        backend = Backend(kind="server", endpoint=endpoint, **settings)
        return load_model(Weights("name"), backend), seen

    return start


def test_every_sampling_setting_is_sent_and_a_prefill_is_asked_for(scripted):
    model, seen = scripted(said("```python\nx\n```\nDone.", "length"))
    [reply] = model.complete([replace(HELLO, prefill="```python", seed=7)], SHORT)
    assert (reply.text, reply.finish, reply.left_out) == ("```python\nx\n```", "stop", ())
    expected = {"max_tokens": 4, "temperature": 0, "seed": 7, "top_p": 1, "repeat_penalty": 1}
    assert seen[0].items() >= expected.items()
    assert seen[0]["chat_template_kwargs"] == {"enable_thinking": False}
    assert seen[0]["messages"][0]["content"].endswith("Begin your reply with:\n```python")


def test_a_users_fields_add_replace_and_remove(scripted):
    model, seen = scripted(said("a"), fields={"mine": [1], "top_k": 20, "seed": None})
    model.complete([HELLO], SHORT)
    assert (seen[0]["mine"], seen[0]["top_k"], "seed" in seen[0]) == ([1], 20, False)
    with pytest.raises(InputError, match="`fields` cannot set stream"):
        open_model("name", endpoint="http://localhost/v1", fields={"stream": True})


def test_it_works_inside_a_running_event_loop_and_leaves_no_thread(scripted):
    model, _ = scripted(said("a"))

    async def notebook_cell():
        return model.complete([HELLO], SHORT)

    before = set(threading.enumerate())
    assert asyncio.run(notebook_cell())[0].text == "a"
    assert not [thread for thread in set(threading.enumerate()) - before if "worker" in thread.name]


def test_a_new_run_asks_again_as_the_model_may_have_changed(scripted):
    texts = [scripted(said(name))[0].complete([HELLO], SHORT)[0].text for name in ("old", "new")]
    assert texts == ["old", "new"]
    assert not [path for path in cache_dir().rglob("*") if path.is_file()]
    kept = (scripted(said(name), reuse_replies=True)[0] for name in ("old", "new"))
    assert [model.complete([HELLO], SHORT)[0].text for model in kept] == ["old", "old"]


def test_an_interrupted_run_resumes_and_says_so(scripted, capsys):
    def two_rounds(*answers):
        model, _ = scripted(*answers)
        with one_run(model):
            return [model.complete([replace(HELLO, seed=n)], SHORT)[0].text for n in (0, 1)]

    with pytest.raises(ServerError):
        two_rounds(said("a"), (400, {}))
    assert two_rounds(said("b")) == ["a", "b"]
    assert capsys.readouterr().err.count("reusing 1 replies of an interrupted run") == 1
    assert two_rounds(said("c"), said("d")) == ["c", "d"]


def test_a_busy_server_is_asked_again(scripted):
    model, _ = scripted((429, {}), (200, {"error": {"code": 502}}), said("", "abort"), said("a"))
    assert model.complete([HELLO], SHORT)[0].text == "a"


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((200, {"error": {"message": "out of memory"}}), "sent no completion.*out of memory"),
        ((200, {"choices": []}), "sent no completion"),
        ((404, {"error": "no such model"}), "answered 404.*no such model"),
        ((500, {}), "answered 500"),
        ((500, {"error": "failed to allocate the context window"}), "answered 500"),
        ((500, {"error": {"message": "Context size has been exceeded."}}), "answered 500"),
        ((413, {"error": "Request too large: 6000 tokens per minute"}), "answered 413"),
        ((200, said("a")[1] | {"error": {"message": "upstream"}}), "sent no completion"),
        *(
            (said("def test_", reason), f"broke off a reply.*{reason}")
            for reason in ("error", "abort", "content_filter", "insufficient_system_resource")
        ),
    ],
)
def test_a_fault_is_an_error_and_no_reply(scripted, answer, message):
    model, _ = scripted(lambda _: answer, retries=0)
    with pytest.raises(ServerError, match=message):
        model.complete([HELLO], SHORT)


@pytest.mark.parametrize(
    "answer",
    [
        (400, {"error": {"message": "request (2000 tokens) exceeds the available context size"}}),
        (400, {"error": {"message": "This model's maximum context length is 8 tokens"}}),
        (500, {"error": {"type": "exceed_context_size_error"}}),
        said("a reply to half a prompt", prompt_tokens=50),
    ],
)
def test_a_prompt_that_does_not_fit_is_reported_and_not_sent_again(scripted, answer):
    model, seen = scripted(lambda _: answer)
    [reply] = model.complete([Request((Message("user", "a_b(c,1) " * 20),))], SHORT)
    assert (reply.text, reply.finish, len(seen)) == ("", "prompt_too_long", 1)


@pytest.mark.parametrize("content", [None, "", "<think>so far"])
def test_reasoning_without_content_differs_from_an_empty_reply(scripted, content):
    model, _ = scripted(said(content, "length"), said(""), concurrency=1)
    replies = model.complete([HELLO, replace(HELLO, seed=1)], SHORT)
    assert [reply.finish for reply in replies] == ["no_content", "stop"]


def test_no_reply_is_paid_for_twice_after_a_fault(scripted):
    requests = [replace(HELLO, seed=seed) for seed in range(4)]
    model, seen = scripted(said("0"), said("1"), (400, {}), said("2"), said("3"), concurrency=1)
    with pytest.raises(ServerError):
        model.complete(requests, SHORT)
    assert [reply.text for reply in model.complete(requests * 2, SHORT)] == [*"0123"] * 2
    assert [body["seed"] for body in seen] == [0, 1, 2, 2, 3]


def test_requests_overlap_up_to_the_limit(scripted):
    together, room = threading.Barrier(3, timeout=60), threading.Semaphore(3)

    def answer(body):
        if not room.acquire(blocking=False):
            return 400, {"error": "too many at once"}
        together.wait()
        room.release()
        return said(str(body["seed"]))

    model, _ = scripted(answer, concurrency=3)
    replies = model.complete([replace(HELLO, seed=seed) for seed in range(6)], SHORT)
    assert [reply.text for reply in replies] == [*"012345"]


def test_a_silent_or_absent_server_is_named(fresh_cache):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        backend = Backend(kind="server", endpoint=endpoint, retries=0)
        with pytest.raises(ServerError, match=f"{endpoint} cannot be reached"):
            load_model(Weights("name"), backend).complete([HELLO], SHORT)
        silent.listen()
        with pytest.raises(ServerError, match=r"no answer in 0\.1 seconds"):
            load_model(Weights("name"), replace(backend, timeout=0.1)).complete([HELLO], SHORT)


def test_the_key_goes_to_the_server_and_nowhere_else(scripted, monkeypatch, capfd):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-host")
    model, seen = scripted(said("a"))
    model.complete([replace(HELLO, seed=1)], SHORT)
    monkeypatch.setenv("SUITESMITH_API_KEY", "made-up-key")
    model, seen = scripted((401, {"error": "made-up-key is wrong"}), said("a"))
    with pytest.raises(ServerError, match=r"SUITESMITH_API_KEY.*<key> is wrong"):
        model.complete([HELLO], SHORT)
    with one_run(model):
        model.complete([HELLO], SHORT)
        stored = [path.read_bytes() for path in cache_dir().rglob("*") if path.is_file()]
    assert [body["authorization"] for body in seen] == ["Bearer none", *["Bearer made-up-key"] * 2]
    assert [b"made-up-key" in text for text in stored] == [False]
    assert "made-up-key" not in "".join(capfd.readouterr())


@pytest.mark.parametrize(
    "endpoint",
    ["localhost:8080", "http://me:secret@localhost/v1", "http://[", "http://localhost:99999"],
)
def test_a_bad_endpoint_is_refused_before_any_request(endpoint):
    with pytest.raises(InputError, match="`endpoint`") as error:
        open_model("name", endpoint=endpoint)
    assert "secret" not in str(error.value)
