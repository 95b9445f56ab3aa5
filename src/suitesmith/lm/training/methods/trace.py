"""The method `trace`: train on suites with an execution trace in comments above their asserts."""

import ast
from collections.abc import Sequence

from msgspec.structs import replace

from suitesmith.lm.training.methods.base import Method, Preparation
from suitesmith.lm.training.records import Target, target_for
from suitesmith.progress import track
from suitesmith.records.example import Example
from suitesmith.runner import Runner

MAX_TRACED_ASSERTS = 4
_LINES_PER_END = 3
"""A long trace keeps this many lines from each end."""
_WIDTH = 100


class Trace(Method):
    needs_tests = True
    why_dropped = "no_trace"

    def targets(self, rows: Sequence[Example], given: Preparation) -> list[list[Target]]:
        traced = track(given.each(add_traces, rows), "tracing", total=len(rows))
        return [
            [target_for(row, given.prompt.target(replace(row, tests=suite)), weight=row.weight)]
            if suite
            else []
            for row, suite in zip(rows, traced, strict=True)
        ]


def add_traces(runner: Runner, example: Example) -> str | None:
    """Add an execution trace as comments above the first asserts; None if no call was traced."""
    asserts = sorted(_asserted_calls(ast.parse(example.tests), example.function))
    lines = example.tests.split("\n")
    asserts = [(line, call) for line, call in asserts if lines[line].lstrip().startswith("assert")]
    run = runner.run_suite(
        example, example.tests, plugin="suitesmith.guest.plugins.tracer", payload=example.function
    )
    traces = {event["line"] - 1: event for event in reversed(run.events)}  # First call per line.
    traced = [(line, call) for line, call in asserts if line in traces][:MAX_TRACED_ASSERTS]
    if run.reason is not None or not traced:
        return None
    source = example.source.split("\n")
    for line, call in reversed(traced):
        steps = [
            f"{source[at - 1].strip()}  ->  {changed}" for at, changed in traces[line]["steps"]
        ]
        if len(steps) > 2 * _LINES_PER_END:
            steps[_LINES_PER_END:-_LINES_PER_END] = ["..."]
        indent = lines[line].removesuffix(lines[line].lstrip())
        comments = [call, *steps, f"returns {traces[line]['result']}"]
        lines[line:line] = [f"{indent}# {_one_line(comment)}" for comment in comments]
    return "\n".join(lines)


def _asserted_calls(suite: ast.Module, function: str | None) -> list[tuple[int, str]]:
    """The 0-based line and the call's text for each `assert function(...) == ...`."""
    found = []
    for node in ast.walk(suite):
        match node:
            case ast.Assert(test=ast.Compare(left=ast.Call(func=ast.Name(name)) as call)):
                uses = sum(isinstance(n, ast.Name) and n.id == name for n in ast.walk(node))
                if name == function and uses == 1 and call.lineno == node.lineno:
                    found.append((node.lineno - 1, ast.unparse(call)))
    return found


def _one_line(text: str) -> str:
    text = "".join(char if char.isprintable() else " " for char in text)
    return text if len(text) <= _WIDTH else text[: _WIDTH - 3] + "..."
