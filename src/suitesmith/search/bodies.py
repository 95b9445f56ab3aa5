"""Writing one case as the body of a test function.

Each argument and expected value in a body is a *cell*. Cases whose bodies differ only in their
cells can share a parametrized test, with one row of its table each.
"""

import ast
import builtins
import io
import keyword
import re
import tokenize
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from suitesmith.guest.protocol import SUBJECT
from suitesmith.guest.search.model.cases import INSIDE
from suitesmith.search.reports import FoundCase, Step

_READ_ONCE = ("list({})", "list(itertools.islice({}, 10))")
"""The views that consume an iterator, which a test can therefore apply only once."""
_OPERATION = re.compile(r"[})] (in|[-+*/%&|^@<>=!]+) [\w{]")
"""Matches a template such as `{self} + {0}`, which needs parentheses before it is compared."""
_LOCAL = re.compile(rf"\b(tmp_path|mock_\w+|{SUBJECT})\b")
"""Matches a test's local variables. A value that uses one can't go into `parametrize`."""
_RESERVED = {
    *dir(builtins),
    *keyword.kwlist,
    *("request", "capsys", "result", "captured", "caught", "entered"),
    *("l", "O", "I"),  # Linters flag these as ambiguous.
}


class Cell(NamedTuple):
    column: str
    text: str
    operator: str = ""
    """`==` or `is` for an expected value; empty for an argument."""

    @property
    def is_result(self) -> bool:
        return bool(self.operator)


Columns = Mapping[int, str]
"""Maps the index of each cell that becomes a test parameter to its operator, `==` or `is`."""


class Body(NamedTuple):
    lines: tuple[str, ...]
    cells: tuple[Cell, ...]


def snake_case(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    return re.sub(r"[\W_]+", "_", spaced, flags=re.ASCII).strip("_").lower()


def body_of(case: FoundCase, owner: str, taken: Set[str], columns: Columns | None = None) -> Body:
    """Write the body of the test for `case`.

    `owner` names the function or class under test, and `taken` holds the test module's own names.
    Cells in `columns` appear as parameter names, and the others as literal values. By default every
    cell is a parameter.
    """
    writer = _BodyWriter(taken, columns)
    lines, subject = list(case.setup), ""
    if any("{self}" in step.template for step in case.steps):
        is_function = "." not in owner and owner.islower() and case.steps[1].name == "call"
        subject = writer.name(
            "function" if is_function else _instance_name(case.steps[0].name, writer.taken)
        )
    for at, step in enumerate(case.steps):
        is_used = any("{self}" in later.template for later in case.steps[at + 1 :])
        is_subject = is_used and (at == 0 or step.rebinds)
        lines += writer.step(step, subject, assign=subject if is_subject else "")
    lines += case.checks
    return Body(tuple(lines), tuple(writer.cells))


def _with_subject(code: str, name: str) -> str:
    """Replace the variable `SUBJECT` in `code` with `name`, except in strings and attributes."""
    if SUBJECT not in code:
        return code
    lines = code.split("\n")
    tokens = list(tokenize.generate_tokens(io.StringIO(code).readline))
    for token in reversed(tokens):
        (row, start), (_, end), line = token.start, token.end, token.line
        if token.string == SUBJECT and not line[:start].endswith("."):
            lines[row - 1] = lines[row - 1][:start] + name + lines[row - 1][end:]
    return "\n".join(lines)


def _instance_name(owner: str, taken: Set[str]) -> str:
    """Choose a variable name for an instance: `queue` for a `HeapPriorityQueue`."""
    whole = snake_case(owner.partition(".")[0])
    last = whole.rpartition("_")[2]
    names = (last, whole) if len(last) > 2 else (whole,)
    usable = (n for n in names if n.isidentifier() and n not in taken and n not in _RESERVED)
    return next(usable, "subject")


def _pattern(message: str) -> str:
    """Write the `match=` literal for `message`. One that ends in `…` is matched as a prefix."""
    escaped = "^" + re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", message) + "$"
    escaped = escaped.removesuffix("…$")
    if escaped.isprintable() and not {'"', "'"} <= set(escaped):
        return f"r'{escaped}'" if '"' in escaped else f'r"{escaped}"'
    return repr(escaped)


class _BodyWriter:
    def __init__(self, taken: Set[str], columns: Columns | None) -> None:
        self._columns = columns
        self.cells: list[Cell] = []
        self.taken = {*taken, *_RESERVED}
        self._used: set[str] = set()

    def name(self, wanted: str) -> str:
        """Reserve an unused variable name like `wanted`, such as `list_` or `value_2`."""
        wanted = wanted if wanted.strip("_") else "value"
        name = stem = f"{wanted}_" if wanted in self.taken else wanted
        number = 1
        while name in self._used:
            number += 1
            name = f"{stem.rstrip('_')}_{number}"
        self._used.add(name)
        return name

    def value(self, column: str, text: str, operator: str = "") -> tuple[str, str]:
        """Add a cell. Return its parameter name or literal, and the operator to compare with."""
        if _LOCAL.search(text):
            return text, operator
        number, column = len(self.cells), self.name(column)
        self.cells.append(Cell(column, text, operator))
        if self._columns is None:
            return column, "=="
        return (column, self._columns[number]) if number in self._columns else (text, operator)

    def check(self, subject: str, column: str, operator: str, text: str) -> str:
        """Write the assertion that `subject` has the value `text`."""
        if subject.startswith("callable(") and text == "True":
            return f"assert {subject}"
        expected, operator = self.value(column, text, operator)
        return f"assert {subject} {operator} {expected}"

    def step(self, step: Step, subject: str, assign: str = "") -> Iterator[str]:
        """Yield a step's call and assertions. `assign` names a variable for its result."""
        changed = {argument.removesuffix(INSIDE) for argument, *_ in step.checks if argument}
        texts, variables = [], {}
        for name, by_keyword, value in step.arguments:
            count = len(self.cells)
            text = _with_subject(self.value(name, value)[0], subject)
            if name in changed:  # Use a variable, so that the test can check the mutation.
                variable = self.cells[-1].column if len(self.cells) > count else self.name(name)
                if variable != text:
                    yield f"{variable} = {text}"
                variables[name] = text = variable
            texts.append(f"{name}={text}" if by_keyword else text)
        call = step.template.format(*texts, self=subject, arguments=", ".join(texts))
        match = ""
        if step.message:
            match = f", match={self.value('message', _pattern(step.message), '==')[0]}"
        if step.run in ("with", "failing with"):
            yield from self._block(step, call, match, variables)
        elif step.raises:
            alias = " as caught" if step.details else ""
            yield f"with pytest.raises({step.raises}{match}){alias}:"
            yield "    " + _statement(step.run.replace("{}", call))
            yield from step.details
        else:
            lines = list(self._result(step, call, assign))
            if step.warns:
                yield f"with pytest.warns({step.warns}{match}):"
                lines[0] = "    " + lines[0]
            yield from lines
        for argument, view, operator, text in step.checks:
            if argument in variables:
                looked_at = view.replace("{}", variables[argument])
                yield self.check(looked_at, f"{argument}_after", operator, text)
        if len(step.output) > 1:
            yield "captured = capsys.readouterr()"
        for stream, view, operator, text in step.output:
            captured = "captured" if len(step.output) > 1 else "capsys.readouterr()"
            yield self.check(view.replace("{}", f"{captured}.{stream}"), "printed", operator, text)

    def _block(self, step: Step, call: str, match: str, variables: dict[str, str]) -> Iterator[str]:
        """Yield a `with` block that enters the call's result, with the checks made inside it."""
        names = {None: "entered"} | {name + INSIDE: each for name, each in variables.items()}
        checks = [check for check in step.checks if check[0] in names]
        raises = f"pytest.raises({step.raises}{match}), " if step.raises else ""
        alias = " as entered" if any(argument is None for argument, *_ in checks) else ""
        yield f"with {raises}{call}{alias}:"
        for argument, view, operator, text in checks:
            looked_at = view.replace("{}", names[argument])
            yield "    " + self.check(looked_at, "expected", operator, text)
        if not checks:
            yield "    pass" if step.run == "with" else '    raise RuntimeError("the block failed")'

    def _result(self, step: Step, call: str, assign: str) -> Iterator[str]:
        """Yield the call, and the assertions about its return value."""
        checks = [check for check in step.checks if check[0] is None]
        call = step.run.replace("{}", call)
        if assign or not checks:
            yield f"{assign} = {call}" if assign else _statement(call)
        elif len(checks) > 1:
            for form in _READ_ONCE:
                if all(form in view for _, view, _, _ in checks):
                    call = form.replace("{}", call)
                    checks = [(None, v.replace(form, "{}"), op, text) for _, v, op, text in checks]
            yield f"result = {call}"
            call = "result"
        elif _OPERATION.search(step.template):
            call = f"({call})"
        for _, view, operator, text in checks:
            words = re.findall(r"[A-Za-z]\w*", view) if len(checks) > 1 else []
            column = "_".join(["expected", *words[:2]]).lower()
            yield self.check(view.replace("{}", call), column, operator, text)


def with_plain_comparisons(body: str) -> str:
    """Rewrite `assert (a in b) is True` as `assert a in b`, and likewise `not in` and `==`."""

    def plain(found: re.Match[str]) -> str:
        test = ast.parse(found[1], mode="eval").body
        if not isinstance(test, ast.Compare):
            return found[0]
        if found[2] == "False" and isinstance(test.ops[0], ast.In):
            return f"assert {ast.unparse(ast.Compare(test.left, [ast.NotIn()], test.comparators))}"
        return f"assert {ast.unparse(test)}" if found[2] == "True" else found[0]

    return re.sub(r"(?m)(?<=^    )assert (\(.+\)) is (True|False)$", plain, body)


def _statement(code: str) -> str:
    """Assign a bare expression to `_`, since linters flag `a < b` or `a.b` as a statement."""
    match ast.parse(code).body:
        case [ast.Expr(value)] if not isinstance(value, ast.Call):
            return f"_ = {code}"
    return code
