"""Claims: tests in which the model says that the code is wrong. They are kept as strict xfails."""

import ast
import re
from collections.abc import Iterator, Sequence

from suitesmith.check.findings import Failing
from suitesmith.grade.repair.tables import parametrized
from suitesmith.guest.case_names import function_of
from suitesmith.suites.checks import is_real_check
from suitesmith.suites.script import Script
from suitesmith.suites.syntax import Function, is_docstring, is_literal, last_name

_MISTAKES = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError", "fixture ")
"""The prefixes of failure messages that show a mistake in the test itself."""
_MISUSES = ("TypeError", "AttributeError")


def could_be_a_bug(found: Failing, *, is_explained: bool) -> bool:
    """Whether a failure may be a bug in the source.

    An error raised outside the source counts only if the model gave a BUG reason, and the error is
    not a plain mistake in the test, such as a `NameError`.
    """
    is_mistake = found.line is None or not found.is_in_test or found.message.startswith(_MISTAKES)
    return found.contradicts_source or (is_explained and not is_mistake)


def is_doubtful(marked: Failing) -> bool:
    """Whether an xfail may only be hiding a mistake in the test."""
    is_mistake = not marked.is_in_test or marked.message.startswith((*_MISTAKES, *_MISUSES))
    return is_mistake and not marked.contradicts_source


def with_strict_marks(suite: str) -> str:
    """Make each xfail in `suite` strict, so that the user notices when the bug is fixed."""
    script = Script(suite)
    for node in ast.walk(script.tree):
        if _is_xfail_mark(node) and not isinstance(parent := script.parents[node], ast.Attribute):
            assert isinstance(node, ast.expr)
            call = parent if getattr(parent, "func", None) is node else ast.Call(node, [], [])
            assert isinstance(call, ast.Call)
            others = [keyword for keyword in call.keywords if keyword.arg != "strict"]
            strict = ast.Call(node, call.args, [ast.keyword("strict", ast.Constant(True)), *others])
            if "strict=True" not in map(ast.unparse, call.keywords):
                script.replace(call if call is parent else node, ast.unparse(strict))
    return script.edited() if script.has_edits else suite


def _is_xfail_mark(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(owner, "xfail"):
            return last_name(owner) == "mark"
    return False


def unmark(script: Script, test: Function) -> None:
    """Remove the xfail decorators of `test`."""
    marks = [mark for mark in test.decorator_list if last_name(mark) == "xfail"]
    for mark in marks:
        start, end = script.span(mark)
        line = script.text.rfind("\n", 0, start) + 1
        script.splice(line, script.text.index("\n", end) + 1, "")


def mark(script: Script, failed: Sequence[str], cases: Sequence[str], reason: str) -> bool:
    """Mark one test's `failed` cases as xfail: the whole test, or else their `parametrize` rows.

    Return False if the rows can't be identified, or can't be rewritten as `pytest.param`.
    """
    name = function_of(failed[0])
    test, own = script.tests[name], [case for case in cases if function_of(case) == name]
    xfail = f"pytest.mark.xfail(strict=True, reason={reason!r})"
    if len(failed) == len(own):
        start = script.span(test)[0]
        script.splice(start, start, f"@{xfail}\n{script.margin(test)}")
    else:
        tables = parametrized(test, script)
        if len(tables) != 1 or len(tables[0].rows.elts) != len(own):
            return False
        for index in map(own.index, failed):
            row, cells = tables[0].rows.elts[index], tables[0].cells(index)
            ids = [k for k in getattr(row, "keywords", ()) if last_name(row) == "param"]
            if cells is None or any(keyword.arg != "id" for keyword in ids):
                return False
            arguments = [*map(script.source, cells), *map(ast.unparse, ids), f"marks={xfail}"]
            script.replace(row, f"pytest.param({', '.join(arguments)})")
    return True


def reason_in_comment(script: Script, test: Function) -> str | None:
    """The text of a comment or docstring that starts with BUG, in the test or just above it."""
    start, end = script.span(test)
    above = script.text.rfind("\n", 0, max(script.text.rfind("\n", 0, start), 0)) + 1
    found = re.search(r'(?:#|""")\s*BUG\b\W*(.+?)(?:""")?$', script.text[above:end], re.MULTILINE)
    return found[1] if found else None


def contradicting(script: Script, bugs: Sequence[Failing]) -> Iterator[tuple[str, str]]:
    """Yield (test, claim) for each unmarked test that checks the same call as an xfail claim."""
    claims = {function_of(bug.test): bug.line for bug in bugs if bug.test in script.tests}
    for claim, line in claims.items():
        disputed = {case for at, case in _checks(script.tests[claim]) if line in at}
        for name, test in script.tests.items():
            if name not in claims and any(case in disputed for _, case in _checks(test)):
                yield name, claim


def _checks(test: Function) -> Iterator[tuple[range, tuple[str, ...]]]:
    """For each check: its lines, and AST dumps of its set-up and the expression that it checks."""
    setup = [ast.dump(test.args)]
    for node in test.body:
        match node:
            case ast.Assert(ast.Compare(left, [ast.Eq() | ast.Is()], [right])):
                subject: ast.AST = right if is_literal(left) else left
            case ast.Assert(ast.UnaryOp(ast.Not(), subject) | subject):
                pass
            case ast.With([item], [ast.Expr(subject)]) if is_real_check(item.context_expr, ()):
                pass
            case _:
                if not is_docstring(node):
                    setup.append(ast.dump(node))
                continue
        yield range(node.lineno, (node.end_lineno or 0) + 1), (*setup, ast.dump(subject))
