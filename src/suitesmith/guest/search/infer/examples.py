"""Extracting example calls from docstrings and existing tests, as cases."""

import ast
import builtins
import contextlib
import copy
import doctest
import inspect
import re
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from ...doctests import free_names, literal_in
from ..model.cases import Call, Namespace, Operation, expression, imported, is_hashable, is_plain
from .reading.facts import Function
from .testables import Testable

Calls = tuple[Call, ...]
"""A `Case` without its first item, the settings."""

DOCSTRING = "docstring"
_MAX_ROWS = 40
_MAX_SEQUENCE = 8
_ARROW = re.compile(r"\s*(?:#\s*)?(?:==>|=>|==|->|➞|→|returns|should return)\s*(.+?)\.?\s*")


def docstring_examples(node: ast.AST, names: set[str]) -> list[doctest.Example]:
    """List a definition's doctests, then the calls of `names` in its prose, such as `f(2) == 4`.

    A prose call with no literal result is marked `doctest.SKIP`: only its input is used.
    """
    documented = isinstance(node, Function | ast.ClassDef | ast.Module)
    text = (ast.get_docstring(node, clean=False) or "") if documented else ""  # type: ignore[arg-type]
    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:
        examples = []
    sources = "".join(example.source for example in examples if _parse(example.source))
    for mention in re.finditer(r"(?<![\w.])(\w+) ?\(", text):
        if (
            mention[1] in names
            and (call := _call_at(text, mention.start()))
            and call not in sources
        ):
            rest = _ARROW.fullmatch(text[mention.start() + len(call) :].partition("\n")[0])
            opens_line = not text[: mention.start()].rpartition("\n")[2].strip(" *->")
            readable = rest and opens_line and literal_in(rest[1])
            line = text.count("\n", 0, mention.start())
            options = {doctest.SKIP: not readable}
            examples.append(doctest.Example(call, rest[1] if rest else "", None, line, 0, options))
    return examples


def _call_at(text: str, start: int) -> str | None:
    closings = re.finditer(r"\)", text[start : start + 600])
    return next((call for end in closings if _parse(call := text[start : start + end.end()])), None)


def _parse(text: str) -> list[ast.stmt]:
    try:
        return ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError):
        return []


def find_examples(
    tree: ast.Module, suites: list[str], testables: list[Testable], module: ModuleType
) -> Iterator[tuple[Testable, Calls, str]]:
    """Yield each example's testable, its calls, and its origin: `DOCSTRING` or a test's name."""
    names = {testable.name for testable in testables}
    for node in ast.walk(tree):
        code = [example.source for example in docstring_examples(node, names)]
        for testable, case in cases_in(code, testables, module):
            yield testable, case, DOCSTRING
    for suite in suites:
        body = _parse(suite)
        shared = ExampleReader(testables, module)
        shared.read([node for node in body if not isinstance(node, Function | ast.ClassDef)])
        tests = (node for top in body for node in ast.walk(top) if isinstance(node, Function))
        for test in tests:
            for row in _parametrize_rows(test, shared.variables):
                reader = ExampleReader(testables, module, shared)
                reader.bind_parameters(test, row)
                for testable, case in reader.read(test.body):
                    yield testable, case, test.name


def cases_in(
    code: list[str], testables: list[Testable], module: ModuleType
) -> list[tuple[Testable, Calls]]:
    return ExampleReader(testables, module).read([node for text in code for node in _parse(text)])


def _parametrize_rows(test: Function, variables: dict[str, ast.expr]) -> list[dict[str, ast.expr]]:
    """List the arguments that `pytest.mark.parametrize` gives a test, one dict for each run."""
    rows: list[dict[str, ast.expr]] = [{}]
    for mark in test.decorator_list:
        if isinstance(mark, ast.Call) and "parametrize" in ast.unparse(mark.func) and mark.args[1:]:
            names = re.findall(r"\w+", ast.unparse(mark.args[0]))
            table = variables.get(getattr(mark.args[1], "id", ""), mark.args[1])
            cells = []
            for row in getattr(table, "elts", []):
                if isinstance(row, ast.Call) and ast.unparse(row.func).endswith("param"):
                    cells.append(row.args)
                else:
                    cells.append(getattr(row, "elts", []) if len(names) > 1 else [row])
            rows = [old | dict(zip(names, new, strict=False)) for old in rows for new in cells]
            rows = rows[:_MAX_ROWS] or [{}]
    return rows


class _NotAnExample(Exception):
    """The call depends on something that a generated test would lack, such as a fixture."""


class ExampleReader(ast.NodeTransformer):
    """Collects the calls of testables in straight-line code, inlining each variable's value."""

    def __init__(
        self, testables: list[Testable], module: ModuleType, outer: "ExampleReader | None" = None
    ) -> None:
        self.testables = {
            testable.name: testable for testable in testables if testable.is_called_by_name
        }
        self.module = module
        self.variables: dict[str, ast.expr] = dict(outer.variables) if outer else {}
        self.imports: dict[str, str] = dict(outer.imports) if outer else {}
        self.parameters: set[str] = set()
        self.objects: dict[str, tuple[Testable, list[Call]]] = {}
        self.found: list[tuple[Testable, list[Call]]] = []

    def bind_parameters(self, function: Function, values: dict[str, ast.expr]) -> None:
        """Bind a test's parameters to `values`. Unbound ones still shadow same-named globals."""
        self.parameters = {n.arg for n in ast.walk(function.args) if isinstance(n, ast.arg)}
        outer = {name: v for name, v in self.variables.items() if name not in self.parameters}
        self.variables = outer | values

    def read(self, body: list[ast.stmt]) -> list[tuple[Testable, Calls]]:
        for statement in body:
            self._statement(statement)
        return [(testable, tuple(calls[:_MAX_SEQUENCE])) for testable, calls in self.found]

    def _statement(self, node: ast.stmt) -> None:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                self.imports[alias.asname or alias.name.partition(".")[0]] = ast.unparse(single)
        elif isinstance(node, ast.FunctionDef):
            if isinstance(last := node.body[-1], ast.Return) and last.value and len(node.body) == 1:
                self.variables[node.name] = self.visit(ast.Lambda(node.args, last.value))
        elif isinstance(node, ast.With | ast.For | ast.If | ast.Try):
            self.read(node.body)
        else:
            self._expression(node)
            if isinstance(node, ast.Assign):
                for name in node.targets:
                    if isinstance(name, ast.Name):
                        self._assign(name.id, node.value)

    def _assign(self, name: str, value: ast.expr) -> None:
        self.objects.pop(name, None)
        if self._opener(value) and self.found and self.found[-1][0].plan.steps:
            self.objects[name] = self.found[-1]
        if len(ast.dump(known := self.visit(copy.deepcopy(value)))) < 20_000:
            self.variables[name] = known

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.variables.get(node.id, node) if isinstance(node.ctx, ast.Load) else node

    def _expression(self, node: ast.AST) -> None:
        for child in ast.iter_child_nodes(node):
            self._expression(child)
        with contextlib.suppress(_NotAnExample):
            if isinstance(node, ast.Call) and (opener := self._opener(node)):
                self.found.append((opener[0], [self._call(opener[1], node.args, node.keywords)]))
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                form = f"{{self}}.{node.func.attr}({{arguments}})"
                self._add_step(node.func.value, form, node.args, node.keywords)
            elif isinstance(node, ast.Attribute):
                self._add_step(node.value, f"{{self}}.{node.attr}", [], [])
            elif isinstance(node, ast.Assign) and isinstance(
                item := node.targets[0], ast.Subscript
            ):
                self._add_step(item.value, "{self}[{0}] = {1}", [item.slice, node.value], [])
            elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
                self._add_step(node.value, "{self}[{0}]", [node.slice], [])

    def _opener(self, node: ast.expr) -> tuple[Testable, Operation] | None:
        path = ast.unparse(node.func).split(".") if isinstance(node, ast.Call) else [""]
        if path[0] in self.variables or not all(map(str.isidentifier, path)):
            return None
        testable = self.testables.get(".".join(path[-2:])) or self.testables.get(path[-1])
        if testable is None:
            return None
        openers = (each for each in testable.plan.openers if each.name == testable.name)
        return next(((testable, each) for each in openers), None)

    def _add_step(
        self, subject: ast.expr, form: str, args: list[ast.expr], keywords: list[Any]
    ) -> None:
        if self._opener(subject) and self.found:
            testable, calls = self.found[-1]
        elif isinstance(subject, ast.Name) and subject.id in self.objects:
            testable, calls = self.objects[subject.id]
        else:
            return
        for method in testable.plan.steps:
            if method.template == form:
                calls.append(self._call(method, args, keywords))
                return

    def _call(
        self, operation: Operation, args: list[ast.expr], keywords: list[ast.keyword]
    ) -> Call:
        values = [self._value(arg) for arg in args]
        named = {keyword.arg: self._value(keyword.value) for keyword in keywords}
        arguments: dict[str, Any] = {}
        for parameter in operation.parameters:
            if parameter.passing == "*":
                arguments[parameter.name], values = values, []
            elif parameter.passing == "**":
                arguments[parameter.name], named = named, {}
            elif values and parameter.passing != "keyword":
                arguments[parameter.name] = values.pop(0)
            elif parameter.name in named:
                arguments[parameter.name] = named.pop(parameter.name)
            elif parameter.required:
                raise _NotAnExample
        if values or named or any(keyword.arg is None for keyword in keywords):
            raise _NotAnExample
        return Call(operation, arguments)

    def _value(self, node: ast.expr) -> Any:
        return self._as_argument(self.visit(copy.deepcopy(node)))

    def _as_argument(self, node: ast.expr) -> Any:
        with contextlib.suppress(ValueError, TypeError):
            if is_plain(value := ast.literal_eval(node)):
                return value
        if isinstance(node, ast.List | ast.Tuple):
            items = [self._as_argument(item) for item in node.elts]
            return items if isinstance(node, ast.List) else tuple(items)
        if isinstance(node, ast.Dict) and all(node.keys):
            keys = [self._as_argument(key) for key in node.keys if key]
            if all(map(is_hashable, keys)):
                return dict(zip(keys, map(self._as_argument, node.values), strict=True))
        if isinstance(node, ast.Starred | ast.Slice) or len(text := ast.unparse(node)) > 100:
            raise _NotAnExample
        if isinstance(node, ast.Call) and (opener := self._opener(node)) and opener[0].is_class:
            return self._call(opener[1], node.args, node.keywords)
        external_names: Namespace = {}
        imports = [self._import(name, external_names) for name in free_names(node)]
        return expression(text, *filter(None, imports), external_names=external_names)

    def _import(self, name: str, external_names: Namespace) -> str | None:
        """Give the import statement that a test needs for `name`, or None for a builtin."""
        statement = self.imports.get(name, "")
        # Skip fixtures, and mocks too, since the lines that configure a mock are not read.
        if name in self.parameters or "mock" in statement:
            raise _NotAnExample
        home = statement.split()[1] if statement else ""
        is_loaded = home in sys.modules and not re.search(r"(^|[._])(conf)?test", home)
        if home != self.module.__name__ and (
            is_loaded or home.partition(".")[0] in sys.stdlib_module_names
        ):
            try:
                external_names |= imported(statement)
            except ImportError:
                raise _NotAnExample from None
            return statement
        value = vars(self.module).get(name)
        is_alias = inspect.ismodule(value) and len(name) == 1  # Such as `import typing as t`.
        if name in vars(self.module) and not is_alias:
            return import_from(self.module, name)
        if name not in vars(builtins):
            raise _NotAnExample
        return None


def import_from(module: ModuleType, name: str) -> str:
    """Give the statement with which a test imports the global `name` of `module`."""
    if inspect.ismodule(value := vars(module)[name]):
        return f"import {name}" if name == value.__name__ else f"import {value.__name__} as {name}"
    return f"from {module.__name__} import {name}"
