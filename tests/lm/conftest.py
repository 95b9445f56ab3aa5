"""Tiny random models that need no download, on each device that there is."""

import json
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.weights import pin
from suitesmith.records.example import Example

PROMPTS = Path(__file__).parents[2] / "conf" / "prompts"
TINY = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
    "initializer_range": 0.3,
    "tie_word_embeddings": True,
    "bos_token_id": 1,
    "eos_token_id": 2,
}


CHAT_TEMPLATE = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
WORDS = """system user assistant Test python from solution import def test assert return if add sign
plus minus zero digits half int ok bad hello word word end x solution sign think"""
"""What the tests' prompts are made of, so that each word is one token."""


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        import torch

        devices = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
        metafunc.parametrize("device", devices, indirect=True)


@pytest.fixture
def device(request, monkeypatch, tmp_path_factory):
    """Makes `device: auto` choose this device, with a cache that no other device has filled."""
    import torch

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    if request.param == "cpu":
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("SUITESMITH_CACHE", str(tmp_path_factory.getbasetemp() / request.param))
    return request.param


@pytest.fixture(scope="session")
def tokenizer():
    from tokenizers import ByteLevelBPETokenizer
    from transformers import PreTrainedTokenizerFast

    pairs = ByteLevelBPETokenizer()
    controls = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    text = [*WORDS.split(), WORDS, "```\n\n\n    x\n        x == ('x'):"]
    pairs.train_from_iterator(text, min_frequency=1, special_tokens=controls, show_progress=False)
    return PreTrainedTokenizerFast(
        tokenizer_object=pairs._tokenizer, eos_token="<|im_end|>", chat_template=CHAT_TEMPLATE
    )


@pytest.fixture(scope="session")
def smollm():
    return pin("HuggingFaceTB/SmolLM2-135M-Instruct")


@pytest.fixture(scope="session")
def make_model(tokenizer, tmp_path_factory):
    def make(kind="llama", *, name="tiny", seed=0, **changes):
        import torch
        from transformers import AutoConfig, AutoModelForCausalLM

        folder = tmp_path_factory.mktemp("model") / name
        torch.manual_seed(seed)
        config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), **TINY | changes)
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return pin(str(folder))

    return make


@pytest.fixture(scope="session")
def tiny(make_model):
    return make_model()


@pytest.fixture(scope="session")
def prompt_named():
    prefill = "```python\nfrom $module import $function\n\n\ndef test_"
    return lambda name, prefill=prefill: load_prompt(PROMPTS / f"{name}.toml", prefill=prefill)


@pytest.fixture(scope="session")
def prompt(prompt_named):
    """Short, as every token costs time."""
    from msgspec.structs import replace

    return replace(prompt_named("zero"), system="Test.")


@pytest.fixture(scope="session")
def examples():
    return [
        Example(
            id=f"add{n}",
            function="add",
            source=f"def add(x):\n    return x + {n}\n",
            tests="from solution import add\n\n\ndef test_add():\n"
            + f"    assert add(1) == {n + 1}\n" * (1 + n % 2),
            licence="MIT",
        )
        for n in range(6)
    ]


@pytest.fixture
def each(runner):
    return lambda job, items: (job(runner, item) for item in items)


@pytest.fixture
def fresh_cache(tmp_path_factory, monkeypatch):
    """Call it to forget all that was generated or trained."""

    def forget():
        monkeypatch.setenv("SUITESMITH_CACHE", str(tmp_path_factory.mktemp("cache")))

    forget()
    return forget


@pytest.fixture
def serve(fresh_cache):
    """Starts a server on loopback and gives its endpoint. `answer(path, body, key)` gives a status
    and a reply; the body of a GET is None. Each request's headers are added to `received`."""

    def serve(answer, *, headers=(("Retry-After-Ms", "1"),), received=None):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
                body = json.loads(sent) if sent else None
                status, reply = answer(self.path, body, self.headers["Authorization"])
                if received is not None:
                    received.append(dict(self.headers))
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

            do_GET = do_POST

            def log_message(self, *_):
                pass

        server = servers.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}/v1"

    with ExitStack() as servers:
        yield serve


@pytest.fixture
def interrupted(monkeypatch):
    """Stops training when the trainer has saved `step`, but the job has not yet recorded it."""
    from suitesmith.lm.training.job import TrainingJob

    commit = TrainingJob.commit

    @contextmanager
    def interrupted(step):
        def stop(job, progress, *others):
            if len(progress.curve) == step:
                raise KeyboardInterrupt
            commit(job, progress, *others)

        with monkeypatch.context() as patch:
            patch.setattr(TrainingJob, "commit", stop)
            with pytest.raises(KeyboardInterrupt):
                yield

    return interrupted
