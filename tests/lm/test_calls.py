"""Calls-only decoding."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.grade.grading import grade
from suitesmith.lm.backends import local
from suitesmith.lm.backends.draft import ReplyDraft
from suitesmith.lm.backends.endings import end_of_call
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Completion, Decoding
from suitesmith.lm.generate import generate
from suitesmith.lm.models import load_model
from suitesmith.lm.prompts import Calls, Prompt
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.records.task import Task

HALF = Task(id="half", function="half", source="def half(n):\n    return n // 2\n")
TEXTS = st.text("()[]{}'\"\\#\na")
VALUES = st.recursive(TEXTS | st.integers(), lambda v: st.lists(v) | st.dictionaries(TEXTS, v))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.tuples(VALUES, VALUES), TEXTS)
def test_a_call_ends_at_its_closing_bracket_and_no_sooner(arguments, rest):
    text = repr(arguments)
    assert end_of_call(text + rest) == len(text)
    assert all(end_of_call(text[:length]) is None for length in range(len(text)))


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("(1, ')') == 2\n", "(1, ')')"),
        ('("""a")\n""", # )\n 2)) x', '("""a")\n""", # )\n 2)'),
        ("_other(1)", ""),
    ],
)
def test_decoding_stops_with_the_call(smollm, prompt_named, said, kept):
    tokens, request = ChatTokenizer(smollm), prompt_named("calls").request(HALF)
    draft, stream = ReplyDraft(request, Decoding(), tokens), iter(tokens.tokenizer(said).input_ids)
    while draft.finish is None:
        draft.add(next(stream))
    assert draft.completion().text == request.prefill + kept
    assert list(stream)


class Caller:
    def __init__(self, *arguments):
        self.arguments = arguments

    def complete(self, requests, decoding):
        assert len({request.seed for request in requests}) == len(requests)
        return [
            Completion(request.prefill + text, "stop" if ")" in text else "length", 50, 3)
            for request, text in zip(requests, self.arguments, strict=True)
        ]


def reply_from(prompt, *arguments):
    prompt = replace(prompt, calls=Calls(count=len(arguments)))
    return generate([HALF], Caller(*arguments), prompt, Decoding()).replies[0]


def test_the_calls_become_a_suite_that_execution_fills(prompt_named, runner):
    bad = ["(1 2)", "([1, ", "", "(len(__import__('sys').modules))", "(sum(map(half, range(99))))"]
    reply = reply_from(prompt_named("calls"), "(7)", "( 7 )", *bad, "(n=-4)")
    assert (reply.finish, reply.prompt_tokens, reply.tokens) == ("stop", 50, 24)
    graded = grade(runner, HALF, reply.reply, "repair", "study")
    assert [line.strip() for line in graded.suite.splitlines() if "assert" in line] == [
        "assert half( 7 ) == 3",
        "assert half(n=-4) == -2",
    ]
    assert graded.score == 1


def test_a_reply_is_cut_off_if_no_call_was_finished(prompt_named):
    reply = reply_from(prompt_named("calls"), "([1, ", "([2, ")
    assert (reply.reply, reply.cut_off) == ("", True)


@pytest.mark.parametrize("changes", [{}, {"sliding_window": 8}], ids=["packed", "generate"])
@pytest.mark.usefixtures("device")
def test_the_prompt_is_computed_once_for_all_calls(make_model, prompt_named, monkeypatch, changes):
    weights, backend = make_model("mistral", **{"sliding_window": None} | changes), Backend()
    engine, computed = local.load_engine(weights, backend), []
    embedding = engine.model.get_input_embeddings()
    embedding.register_forward_pre_hook(lambda _, given: computed.append(given[0].numel()))
    monkeypatch.setattr(local, "load_engine", lambda *_: engine)
    model, short = load_model(weights, backend), Decoding(max_new_tokens=1)
    [reply] = generate([HALF], model, prompt_named("calls"), short).replies
    assert reply.prompt_tokens < sum(computed) < 2 * reply.prompt_tokens


def test_a_calls_prompt_needs_a_function_and_a_prefill_that_names_it(prompt_named):
    with pytest.raises(ValueError, match=r"must end in \$function"):
        Prompt(user="$code", prefill="assert $function(", calls=Calls())
    with pytest.raises(InputError, match="half names none"):
        prompt_named("calls").request(replace(HALF, function=None))
