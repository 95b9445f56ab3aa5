"""The blind control: calls from a palette, with no model and nothing executed."""

import ast

import pytest

from suitesmith.records.task import Task
from suitesmith.suites.blind import COUNT, padded
from suitesmith.suites.calls import calls_in, suite_of


def task(signature):
    return Task(id="f", source=f"def f({signature}):\n    pass\n", function="f")


@pytest.mark.parametrize(
    "signature",
    ["a", "a, /, b=1", "a, b=2, /", "*items", "a, *rest, key=None", "*, a, b=True", "a, **kwargs"],
)
def test_every_call_fits_the_signature(signature):
    calls, scope = padded(task(signature)), {}
    exec(task(signature).source, scope)
    assert len(set(calls)) == COUNT
    assert [eval(call, scope) for call in calls] == [None] * COUNT


@pytest.mark.parametrize(
    ("signature", "kinds"),
    [
        ("name: int", {int}),
        ("a: 'dict[str, int] | None'", {dict}),
        ("a: typing.Sequence[bytes]", {list}),
        ("file_name", {str}),
        ("width", {int}),
        ("thing", {int, str, list}),
    ],
)
def test_a_hint_decides_and_else_the_name(signature, kinds):
    arguments = (ast.parse(call).body[0].value.args[0] for call in padded(task(signature)))
    assert {type(ast.literal_eval(argument)) for argument in arguments} == kinds


def test_a_models_calls_stay_first_and_are_not_repeated():
    own = calls_in(suite_of(task("n"), ["f( 0 )", "f(42)"]))
    calls = padded(task("n"), own)
    assert calls[:2] == ["f(0)", "f(42)"]
    assert len(set(calls)) == len(calls) == COUNT
