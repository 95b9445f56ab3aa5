"""One case as the body of a test, in which each value is a cell.

Cases whose bodies are the same but for their cells can share a test, with a row of values each.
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
from suitesmith.search.reports import Found, Step

_READ_ONCE = ("list({})", "list(itertools.islice({}, 10))")
"""Views that use up an iterator."""
_OPERATION = re.compile(r"[})] (in|[-+*/%&|^@<>=!]+) [\w{]")
"""In a template whose result needs brackets before it is compared."""
_LOCAL = re.compile(rf"\b(tmp_path|mock_\w+|{SUBJECT})\b")
"""A value that mentions one of these exists only inside the test, so it can't go into a table."""
_RESERVED = {
    *dir(builtins),
    *keyword.kwlist,
    "request",
    "capsys",
    "result",
    "captured",
    "caught",
    "entered",
    "l",
    "O",
    "I",
}


class Cell(NamedTuple):
    column: str
    text: str
    operator: str = ""
    """How a result is compared with it; empty for an argument."""

    @property
    def is_result(self) -> bool:
        return bool(self.operator)


Columns = Mapping[int, str]
"""By number, the cells that come from a table, each with the operator that suits all its rows."""


class Body(NamedTuple):
    lines: tuple[str, ...]
    cells: tuple[Cell, ...]


def snake_case(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    return re.sub(r"[\W_]+", "_", spaced, flags=re.ASCII).strip("_").lower()


def body_of(case: Found, owner: str, taken: Set[str], columns: Columns | None = None) -> Body:
    """`owner` is the function or class under test; `taken` holds the test module's own names.

    The cells that are not `columns` are written out. By default every cell is a column.
    """
    writer = _Writer(taken, columns)
    lines, subject = list(case.setup), ""
    if any("{self}" in step.template for step in case.steps):
        is_function = "." not in owner and owner.islower() and case.steps[1].name == "call"
        subject = writer.name(
            "function" if is_function else _noun(case.steps[0].name, writer.taken)
        )
    for at, step in enumerate(case.steps):
        is_used = any("{self}" in later.template for later in case.steps[at + 1 :])
        is_subject = is_used and (not at or step.rebinds)
        lines += writer.step(step, subject, assign=subject if is_subject else "")
    lines += case.checks
    return Body(tuple(lines), tuple(writer.cells))


def _with_subject(code: str, name: str) -> str:
    """`code` with `name` for the variable `SUBJECT`, but not inside a string or after a dot."""
    if SUBJECT not in code:
        return code
    lines = code.split("\n")
    tokens = list(tokenize.generate_tokens(io.StringIO(code).readline))
    for token in reversed(tokens):
        (row, start), (_, end), line = token.start, token.end, token.line
        if token.string == SUBJECT and not line[:start].endswith("."):
            lines[row - 1] = lines[row - 1][:start] + name + lines[row - 1][end:]
    return "\n".join(lines)


def _noun(owner: str, taken: Set[str]) -> str:
    """What to call an instance: `queue` for a `HeapPriorityQueue`."""
    whole = snake_case(owner.partition(".")[0])
    names = (last, whole) if len(last := whole.rpartition("_")[2]) > 2 else (whole,)
    usable = (n for n in names if n.isidentifier() and n not in taken and n not in _RESERVED)
    return next(usable, "subject")


def _pattern(message: str) -> str:
    """A regular expression, as a literal, for this message. It may end in an ellipsis."""
    escaped = "^" + re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", message) + "$"
    escaped = escaped.removesuffix("…$")
    if escaped.isprintable() and not {'"', "'"} <= set(escaped):
        return f"r'{escaped}'" if '"' in escaped else f'r"{escaped}"'
    return repr(escaped)


class _Writer:
    def __init__(self, taken: Set[str], columns: Columns | None) -> None:
        self._columns = columns
        self.cells: list[Cell] = []
        self.taken = {*taken, *_RESERVED}
        self._used: set[str] = set()

    def name(self, wanted: str) -> str:
        wanted = wanted if wanted.strip("_") else "value"
        name = stem = f"{wanted}_" if wanted in self.taken else wanted
        number = 1
        while name in self._used:
            name = f"{stem.rstrip('_')}_{(number := number + 1)}"
        self._used.add(name)
        return name

    def value(self, column: str, text: str, operator: str = "") -> tuple[str, str]:
        """How the test spells a value, and the operator that compares a result with it."""
        if _LOCAL.search(text):
            return text, operator
        number, column = len(self.cells), self.name(column)
        self.cells.append(Cell(column, text, operator))
        if self._columns is None:
            return column, "=="
        return (column, self._columns[number]) if number in self._columns else (text, operator)

    def check(self, subject: str, column: str, operator: str, text: str) -> str:
        if subject.startswith("callable(") and text == "True":
            return f"assert {subject}"
        expected, operator = self.value(column, text, operator)
        return f"assert {subject} {operator} {expected}"

    def step(self, step: Step, subject: str, assign: str = "") -> Iterator[str]:
        changed = {argument.removesuffix(INSIDE) for argument, *_ in step.checks if argument}
        texts, variables = [], {}
        for name, by_keyword, value in step.arguments:
            count = len(self.cells)
            text = _with_subject(self.value(name, value)[0], subject)
            if name in changed:  # It needs a name, so that the test can look at it afterwards.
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
    """`assert a in b` in place of `assert (a in b) is True`, and likewise `not in` and `==`."""

    def plain(found: re.Match[str]) -> str:
        test = ast.parse(found[1], mode="eval").body
        if not isinstance(test, ast.Compare):
            return found[0]
        if found[2] == "False" and isinstance(test.ops[0], ast.In):
            return f"assert {ast.unparse(ast.Compare(test.left, [ast.NotIn()], test.comparators))}"
        return f"assert {ast.unparse(test)}" if found[2] == "True" else found[0]

    return re.sub(r"(?m)(?<=^    )assert (\(.+\)) is (True|False)$", plain, body)


def _statement(code: str) -> str:
    """Linters take a bare `a < b` or `a.b` for a mistake."""
    match ast.parse(code).body:
        case [ast.Expr(value)] if not isinstance(value, ast.Call):
            return f"_ = {code}"
    return code
