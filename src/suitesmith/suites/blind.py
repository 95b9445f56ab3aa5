"""Blind calls: calls with fixed sample values, chosen without a model and without running code.

They are an experiment's cheapest control. An argument's type is guessed from its hint, else its
default, else its name. If none of those helps, successive calls try different types.
"""

import ast
import itertools
import re
from collections.abc import Iterator, Sequence

from suitesmith.records.task import Task
from suitesmith.suites.calls import distinct
from suitesmith.suites.script import parse

COUNT = 10
"""The number of calls for each function, to match what a calls-only prompt samples from a model."""

_SAMPLES: dict[str, Sequence[object]] = {
    "int": [3, 0, 1, 10, 2, -1, 7, 100, 255, 1999],
    "float": [1.5, 0.0, 1.0, 0.25, 10.0, -2.5, 0.5, 100.0, 45.0, 3.75],
    "bool": [True, False],
    "str": [
        "Hello World", "", "a", "foo_bar-baz", "a.b/c.txt", "  Padded, text \n", "123", "CamelCase",
        "key=value; x:1", "one\ntwo\n\nthree",
    ],
    "bytes": [b"abc", b"", b"\x00\x01\xfe\xff", b"Hello, World\r\n", b"12345678"],
    "numbers": [[3, 1, 2], [], [5], [1, 2, 2, 4], [0, -1, 7], [1, 2, 3, 4, 5, 6], [0, 0]],
    "strings": [["b", "a", "c"], [], ["Hello World"], ["a", "", "a"], ["x.y", " z "]],
    "rows": [[[1, 2], [3, 4]], [], [[0, 1, 0], [1, 0, 1], [0, 0, 1]], [[5]]],
    "dict": [{"a": 1, "b": 2}, {}, {"key": "value"}, {"a": {"b": 1}, "c": [1, 2]}, {"a": None}],
    "tuple": [(1, 2), (3, 1, 2), (0, 0), ()],
    "set": [{1, 2, 3}, {2}, {0, 5}],
}  # fmt: skip
_SEQUENCE = r"(?:list|sequence|iterable|collection)"
_BY_HINT = {
    "rows": rf"{_SEQUENCE}\[(\w+\.)*({_SEQUENCE}|tuple)",
    "strings": rf"{_SEQUENCE}\[str",
    "numbers": _SEQUENCE,
    "dict": "dict|mapping",
    "bytes": "bytes|bytearray",
    **{kind: kind for kind in ("tuple", "set", "str", "bool", "int", "float")},
}
_BY_NAME = {
    "bool": r"(is|has|use|allow|no)_.*|strict|reverse|flag",
    "rows": r".*(matrix|grid|rows|points|edges)",
    "dict": r"d|.*(dict|map|mapping|options|config|kwargs|params|headers|attrs)",
    "strings": r".*(lines|words|names|keys|tokens|parts|args|paths|strings)",
    "bytes": r".*(data|bytes|buf|buffer)",
    "str": r"s\d?|.*(text|str|string|name|path|url|uri|key|word|line|sep|prefix|suffix|pattern)",
    "float": r"[xyz]\d?|lat|lon|lng|.*(angle|ratio|rate|alpha|scale)",
    "int": r"[ijkmn]|.*(num|number|count|size|len|length|index|width|year|month|day|start|end)",
    "numbers": r".*(list|seq|sequence|array|arr|items|values|nums|iterable|shape)",
}
_FALLBACK_KINDS = ("int", "str", "numbers")


def padded(task: Task, calls: Sequence[str] = ()) -> list[str]:
    """Pad `calls` with blind calls to `COUNT` distinct ones, or until the samples run out."""
    functions = [node for node in parse(task.source).body if isinstance(node, ast.FunctionDef)]
    named = [function for function in functions if function.name == task.function]
    blind = itertools.islice(_calls(named[-1]), 3 * COUNT) if named else ()
    return distinct([*calls, *blind])[: max(COUNT, len(calls))]


def _calls(function: ast.FunctionDef) -> Iterator[str]:
    """Yield calls of `function` endlessly. Every second one also passes an optional argument."""
    spec = function.args
    positional = [*spec.posonlyargs, *spec.args]
    required = positional[: len(positional) - len(spec.defaults)]
    keywords = [
        *zip(positional[len(required) :], spec.defaults, strict=True),
        *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
    ]
    if spec.vararg and not spec.defaults:
        required += [spec.vararg, spec.vararg]
    needed = [pair for pair in keywords if pair[1] is None]
    optional = [pair for pair in keywords if pair[1] and pair[0] not in spec.posonlyargs]
    for turn in itertools.count():
        given = list(needed)
        if optional and turn % 2:
            given.append(optional[turn // 2 % len(optional)])
        words = [_value(arg, None, turn, place) for place, arg in enumerate(required)]
        words += [f"{arg.arg}={_value(arg, default, turn // 2, 0)}" for arg, default in given]
        yield f"{function.name}({', '.join(words)})"


def _value(argument: ast.arg, default: ast.expr | None, turn: int, place: int) -> str:
    """Pick a value for call number `turn` and argument number `place`.

    Each argument steps through the samples at its own pace, so that the combinations vary.
    """
    if isinstance(default, ast.Constant) and isinstance(default.value, bool):
        return repr(not default.value)
    kind = _kind(argument, default)
    if kind is None:
        turn, choice = divmod(turn, len(_FALLBACK_KINDS))
        kind = _FALLBACK_KINDS[choice]
    values = _SAMPLES[kind]
    return repr(values[(turn + place * (2 * turn + 2 + turn // len(values))) % len(values)])


def _kind(argument: ast.arg, default: ast.expr | None) -> str | None:
    hint = ast.unparse(argument.annotation).lower() if argument.annotation else ""
    if not hint and isinstance(default, ast.Constant):
        hint = type(default.value).__name__
    hinted = [(at.start(), kind) for kind, rx in _BY_HINT.items() if (at := re.search(rx, hint))]
    if hinted:
        return min(hinted, key=lambda found: found[0])[1]
    name = argument.arg.lower()
    return next((kind for kind, rx in _BY_NAME.items() if re.fullmatch(rx, name)), None)
