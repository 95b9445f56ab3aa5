"""One case as the body of a test, with holes where its values go.

Cases whose bodies are the same can share a test, with a row of values each.
"""

import builtins
import keyword
import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from suitesmith.search.probing import Found, Step

HOLE = "\0{}\0"
OPERATOR = "\1{}\1"
"""Marks that no source text holds, around the number of a cell."""
_RESERVED = {*dir(builtins), *keyword.kwlist, "request", "capsys", "result", "l", "O", "I"}


class Cell(NamedTuple):
    column: str
    text: str
    operator: str = "=="


class Body(NamedTuple):
    lines: tuple[str, ...]
    cells: tuple[Cell, ...]


def snake_case(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    return re.sub(r"[\W_]+", "_", spaced, flags=re.ASCII).strip("_").lower()


def body_of(case: Found, owner: str, taken: Set[str]) -> Body:
    """`owner` is the function or class under test; `taken` holds the test module's own names."""
    writer = _Writer(taken)
    first, *rest = case.steps
    if not rest:
        return Body(tuple(writer.step(first, "")), tuple(writer.cells))
    subject = writer.name(
        "function" if owner.islower() and rest[0].name == "call" else _noun(owner, taken)
    )
    lines = list(writer.step(first, "", assign=subject))
    for step in rest:
        lines += writer.step(step, subject)
    return Body(tuple(lines), tuple(writer.cells))


def _noun(owner: str, taken: Set[str]) -> str:
    """What to call an instance: `queue` for a `HeapPriorityQueue`."""
    whole = snake_case(owner)
    names = (whole.rpartition("_")[2], whole)
    usable = (n for n in names if n.isidentifier() and n not in taken and n not in _RESERVED)
    return next(usable, "subject")


def _pattern(message: str) -> str:
    """A regular expression, as a literal, that matches this message and no other."""
    escaped = "^" + re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", message) + "$"
    if escaped.isprintable() and not {'"', "'"} <= set(escaped):
        return f"r'{escaped}'" if '"' in escaped else f'r"{escaped}"'
    return repr(escaped)


class _Writer:
    def __init__(self, taken: Set[str]) -> None:
        self.cells: list[Cell] = []
        self._taken = {*taken, *_RESERVED}
        self._used: set[str] = set()

    def name(self, wanted: str) -> str:
        name = stem = f"{wanted}_" if wanted in self._taken else wanted
        number = 1
        while name in self._used:
            name = f"{stem.rstrip('_')}_{(number := number + 1)}"
        self._used.add(name)
        return name

    def hole(self, column: str, text: str, operator: str = "==") -> str:
        self.cells.append(Cell(self.name(column), text, operator))
        return HOLE.format(len(self.cells) - 1)

    def check(self, subject: str, column: str, operator: str, text: str) -> str:
        hole = self.hole(column, text, operator)
        return f"assert {subject} {OPERATOR.format(len(self.cells) - 1)} {hole}"

    def step(self, step: Step, subject: str, assign: str = "") -> Iterator[str]:
        changed = {argument for argument, *_ in step.checks}
        texts, variables = [], {}
        for name, by_keyword, value in step.arguments:
            text = self.hole(name, value)
            if name in changed:
                variables[name] = self.cells[-1].column
                yield f"{variables[name]} = {text}"
                text = variables[name]
            texts.append(f"{name}={text}" if by_keyword else text)
        call = step.template.format(*texts, self=subject, arguments=", ".join(texts))
        match = f", match={self.hole('message', _pattern(step.message))}" if step.message else ""
        if step.raises:
            yield f"with pytest.raises({step.raises}{match}):"
            yield "    " + _statement(step.run.replace("{}", call))
            return
        lines = list(self._result(step, call, assign))
        if step.warns:
            yield f"with pytest.warns({step.warns}{match}):"
            lines[0] = "    " + lines[0]
        yield from lines
        for argument, view, operator, text in step.checks:
            if argument is not None:
                looked_at = view.replace("{}", variables[argument])
                yield self.check(looked_at, f"{argument}_after", operator, text)
        if step.prints:
            yield self.check("capsys.readouterr().out", "printed", "==", step.prints)

    def _result(self, step: Step, call: str, assign: str) -> Iterator[str]:
        checks = [check for check in step.checks if check[0] is None]
        call = step.run.replace("{}", call)
        if assign or not checks:
            yield f"{assign} = {call}" if assign else _statement(call)
        elif len(checks) > 1:
            yield f"result = {call}"
            call = "result"
        elif not step.template.endswith((")", "]")) and " " in step.template:
            call = f"({call})"
        for _, view, operator, text in checks:
            yield self.check(view.replace("{}", call), "expected", operator, text)


def _statement(code: str) -> str:
    """Linters take a bare `a < b` or `a.b` for a mistake."""
    stands_alone = code.endswith(")") or re.match(r"del |[^(]* [^=!<>]{0,2}= ", code)
    return code if stands_alone else f"_ = {code}"
