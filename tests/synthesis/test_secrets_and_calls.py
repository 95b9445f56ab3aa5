"""No secret reaches the self-debugging loop's prompts; and `write --draft calls`."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.lm.chat import Completion
from suitesmith.lm.prompts import load_prompt
from suitesmith.mutants import mutate
from suitesmith.records.reply import EMPTY_BECAUSE
from suitesmith.records.task import Project, Task
from suitesmith.runner import Runner
from suitesmith.sandbox import Sandbox
from suitesmith.synthesis.attempts import evaluate
from suitesmith.synthesis.authoring import Author, ModelOptions
from suitesmith.synthesis.authoring.calls import CALLS_PROMPT
from suitesmith.synthesis.debugging import debug_files
from suitesmith.synthesis.settings import LoopSettings, Repairs
from suitesmith.write.searching import WriteRequest, search_module

KEY, ADDRESS = "made-up-Zq81xKey47", "postgres://app:made-up-Pw93k@db.invalid/app"
FILES = {
    ".gitignore": "local.py\n",
    "shop/__init__.py": "",
    "shop/local.py": f"API_KEY = {KEY!r}\n\n\ndef size():\n    return 1\n",
    "shop/client.py": """\
import os

from .local import API_KEY


def header(scheme):
    return f"{scheme} {API_KEY}"


def connect(port):
    raise OSError(f"no route to {os.environ['DATABASE_URL']}")


def fee(total):
    return 0 if total > 50 else 5


def _hidden(x):
    return x + 1
""",
}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Gives the task of a module of the project, and a runner that is granted a variable."""
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("DATABASE_URL", ADDRESS)

    def task(name):
        path, project = f"shop/{name}.py", Project(root=str(tmp_path))
        return Task(id=name, source=FILES[path], module=f"shop.{name}", path=path, project=project)

    with Runner(Sandbox(env=("DATABASE_URL",))) as runner:
        yield task, runner


def drafts(model, tasks, runner, monkeypatch, **options):
    monkeypatch.setattr("suitesmith.lm.models.open_model", lambda *_, **__: model)

    def each(job, items):
        return [job(runner, item) for item in items]

    modules = []
    for task in tasks:
        mutants = mutate(task.source, "default", function="fee")
        request = WriteRequest(mutants=mutants, budget=0, workers=1)
        modules.append(search_module(runner, task, request, lambda _: None))
    return Author(ModelOptions("name", **options)).draft(modules, each, runner.sandbox)


@pytest.mark.parametrize("mend", [True, False])
def test_no_secret_reaches_a_prompt_or_a_stored_version(shop, scripted, mend):
    task, runner = shop
    draft = """\
from shop.client import connect, fee, header
def test_header():
    value = header("Bearer")
    assert value == "x", value
def test_connect():
    assert connect(1) == 1
def test_fee():
    assert fee(1) == 5
"""
    model, versions = scripted(*[draft] * 3), []

    def evaluator(attempts):
        versions.append(evaluate(runner, attempts[0]))
        return versions[-1:]

    settings = LoopSettings(rounds=2, mend=mend, repairs=Repairs(mutation=mend))
    tasks = [task("client"), task("local")]
    client, local = debug_files(model, tasks, settings, evaluator, sandbox=runner.sandbox)
    assert len(model.asked) == 3
    assert "assert fee(1) == 5" in client.suite
    assert "made-up" not in repr([model.asked, versions, client, local])
    assert mend or (
        "no route to [secret]" in model.asked[1] and "Bearer [secret]" in model.asked[2]
    )
    assert "git ignores this file" in local.stopped


class Caller:
    def __init__(self):
        self.prompts = set()

    def complete(self, requests, decoding):
        self.prompts |= {request.prompt[-1].content for request in requests}
        said = ["(50)", "(51)", "(1000)", "(1, 2, 3)"]
        return [Completion(r.prefill + said[index % 4]) for index, r in enumerate(requests)]


def test_the_best_calls_of_each_function_with_a_gap_become_the_draft(shop, monkeypatch):
    task, runner = shop
    model, tasks = Caller(), [task("client")]
    [client] = drafts(model, tasks, runner, monkeypatch, form="calls")
    checks = [line.strip() for line in client.suite.splitlines() if "assert" in line]
    assert sorted(checks) == ["assert fee(50) == 5", "assert fee(51) == 0"]
    assert client.note == "of the model's 24 calls, 2 were kept"
    assert runner.run_suite(tasks[0], client.suite).reason is None
    assert [prompt.count("def ") for prompt in model.prompts] == [1]


@pytest.mark.parametrize("finish", ["prompt_too_long", "no_content"])
def test_a_reply_that_had_no_room_is_not_the_models_failure(shop, monkeypatch, finish):
    class Cramped:
        def complete(self, requests, decoding):
            return [Completion("", finish)] * len(requests)

    task, runner = shop
    for form in "calls", "file":
        [draft] = drafts(Cramped(), [task("client")], runner, monkeypatch, form=form)
        assert EMPTY_BECAUSE[finish] in draft.note


def test_only_a_small_local_model_writes_calls_by_default(monkeypatch):
    monkeypatch.setattr("suitesmith.lm.models.open_model", lambda *_, **__: Caller())
    assert not Author(ModelOptions("served")).writes_calls
    monkeypatch.setattr("suitesmith.lm.models.is_smaller", lambda *_: True)
    assert Author(ModelOptions("small")).writes_calls
    assert not Author(ModelOptions("small", rounds=0)).writes_calls


def test_fields_are_json_or_text_and_bad_options_are_named(monkeypatch):
    opened = []
    monkeypatch.setattr("suitesmith.lm.models.open_model", lambda _, **given: opened.append(given))
    Author(ModelOptions("m", fields=["a=1", "b=low", "c=null", 'd={"e": "="}']))
    assert opened[0]["fields"] == {"a": 1, "b": "low", "c": None, "d": {"e": "="}}
    for bad in {"fields": ["a"]}, {"max_tokens": 0}, {"form": "calls", "rounds": 1}:
        with pytest.raises(InputError, match=r"^--(field|max-tokens|rounds) "):
            Author(ModelOptions("m", **bad))


def test_write_asks_for_calls_in_the_words_that_adapters_are_trained_on():
    trained_on = load_prompt(Path(__file__).parents[2] / "conf/prompts/calls.toml")
    assert replace(CALLS_PROMPT, calls=trained_on.calls) == trained_on
