"""Fixes to a suite's layout, so that pytest collects every test and runs it on the real code."""

import ast
import itertools
import re

from suitesmith.suites.checks import reached_checks
from suitesmith.suites.interface import Interface
from suitesmith.suites.script import Script, is_test
from suitesmith.suites.syntax import Definition, Function, blocks, last_name, names_in


def remove_copies(script: Script, interface: Interface) -> None:
    """Remove pasted copies of the code under test, or the tests would run those instead."""
    for node in ast.walk(script.tree):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda()):
                pass
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                if "fixture" in map(last_name, node.decorator_list):
                    continue
            case ast.ClassDef(name=name):
                pass
            case _:
                continue
        parent = script.parents[node]
        if isinstance(node, Definition) and _only_shares_its_name(node, interface):
            continue
        # Inside a test, remove only the function under test: other namesakes are probably stubs.
        if (parent is script.tree and name in interface.functions | interface.classes) or (
            name == interface.focus and not isinstance(parent, ast.ClassDef)
        ):
            script.remove(node)
            script.note("copy", before=name)


def _only_shares_its_name(node: Definition, interface: Interface) -> bool:
    """Whether `node` is the suite's own test, wrapper or helper, not a copy from the module."""
    original = interface.definitions.get(node.name)
    if original is None or ast.dump(node) == ast.dump(original):
        return False
    if (is_test(node) and _has_check(node) and not _has_check(original)) or any(
        map(is_test, node.body)
    ):
        return True
    through_module = f"{interface.module.rpartition('.')[2]}.{node.name}"
    if any(ast.unparse(n) == through_module for n in ast.walk(node) if type(n) is ast.Attribute):
        return True
    if node.name == interface.focus:
        return False
    if isinstance(node, Function) and isinstance(original, Function):
        return len(node.args.args) != len(original.args.args)
    return isinstance(node, Function) != isinstance(original, Function)


def hide_imported_tests(script: Script, interface: Interface) -> None:
    """Stop pytest from collecting the module's own `test*` functions, which the suite imports."""
    own = {node.name for node in script.tree.body if isinstance(node, Definition)}
    for node in script.tree.body:
        if isinstance(node, ast.ImportFrom) and node.module == interface.module:
            names = {a.asname or a.name for a in node.names if a.name in interface.functions}
            if node.names[0].name == "*" and "__all__" not in interface.constants:
                names = interface.functions
            for name in sorted(name for name in names - own if name.startswith("test")):
                if (line := f"{name}.__test__ = False") not in script.text:
                    script.append(node, f"\n{line}")
                    script.note("import", after=line)


def remove_top_level_runs(script: Script, interface: Interface) -> None:
    """Remove top-level calls of `print`, `main` or a test, which would run during collection."""
    for node in script.tree.body:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            name = last_name(node.value)
            if name in ("main", "print", *script.tests):
                script.remove(node)
                script.note("dropped", before=script.source(node), after="runs during collection")


def wrap_loose_checks(script: Script, interface: Interface) -> None:
    """Put top-level assertions, with the statements that lead up to them, into tests."""

    def is_loose(node: ast.stmt) -> bool:
        return not isinstance(node, Definition | ast.Import | ast.ImportFrom) and (
            "__name__" not in names_in(node)
        )

    for loose, group in itertools.groupby(script.tree.body, is_loose):
        run = list(group)
        if not loose or not any(map(_has_check, run)):
            continue
        outside = set().union(*(names_in(n, ast.Load) for n in script.tree.body if n not in run))
        while not _has_check(run[0]) and names_in(run[0], ast.Store) & outside:
            del run[0]
        if script.starts_line(run[0]):
            name = f"test_{(interface.focus or 'module').strip('_')}"
            start, end = script.span(run[0])[0], script.span(run[-1])[1]
            script.splice(start, end, f"def {name}():\n    {script.indented(start, end)}")
            script.note("wrapped", name)


def expose_tests(script: Script, interface: Interface) -> None:
    """Fix test names, `self` parameters and `TestCase` bases, so that pytest runs every test."""
    used = names_in(script.tree, ast.Load)
    for node in script.tree.body:
        if isinstance(node, Function) and is_test(node):
            _mend_self(script, node, method=False)
        elif isinstance(node, Function):
            idle = node.name not in used and not node.decorator_list and not node.args.args
            if idle and _has_check(node) and not node.name.startswith(("setup", "teardown")):
                _rename(script, node, f"test_{node.name.lstrip('_')}")
        elif isinstance(node, ast.ClassDef) and any(map(is_test, node.body)):
            for method in node.body:
                if isinstance(method, Function) and is_test(method):
                    _mend_self(script, method, method=True)
            if node.bases or node.keywords or node.name in used:
                continue
            if re.search(r"\bself\.assert[A-Z]|def setUp\(", script.source(node)):
                header = re.compile(r"class\s+\w+(\(\))?").search(script.text, script.span(node)[0])
                if header:
                    script.splice(*header.span(), f"class {node.name}(unittest.TestCase)")
                    script.note("signature", node.name, after="unittest.TestCase")
            elif not node.name.startswith("Test"):
                _rename(script, node, f"Test{node.name}")


def rename_duplicates(script: Script, interface: Interface) -> None:
    """Rename tests that share a name, since Python keeps only the last. Remove exact repeats."""
    classes = (node for node in ast.walk(script.tree) if isinstance(node, ast.ClassDef))
    for body in (script.tree.body, *(node.body for node in classes)):
        definitions = [node for node in body if isinstance(node, Definition)]
        taken = {node.name for node in definitions}
        seen: dict[str, set[str]] = {}
        for node in definitions:
            if not (is_test(node) or any(map(is_test, node.body))):
                continue
            versions, dump = seen.setdefault(node.name, set()), ast.dump(node)
            if dump in versions:
                script.remove(node)
                script.note("dropped", node.name, after="repeats an earlier test")
            elif versions:
                _rename(script, node, fresh_name(node.name, taken, len(versions) + 1))
            versions.add(dump)


def fresh_name(name: str, taken: set[str], first: int = 2) -> str:
    """Number `name` to make it unique, as in `test_a_2`, and add the result to `taken`."""
    fresh = next(new for n in itertools.count(first) if (new := f"{name}_{n}") not in taken)
    taken.add(fresh)
    return fresh


def one_statement_per_line(script: Script, interface: Interface) -> None:
    """Give each statement of a test its own line, so that it can be rewritten as a block."""
    for test in script.tests.values():
        for parent in ast.walk(test):
            for block in blocks(parent):
                margin = script.margin(block[0])
                if not script.starts_line(block[0]):
                    margin += "    "
                for node in block:
                    if not script.starts_line(node):
                        start = script.span(node)[0]
                        gap = len(script.text[:start].rstrip("; \t"))
                        script.splice(gap, start, f"\n{margin}")


def run_in_event_loop(script: Script, name: str, test: ast.AsyncFunctionDef) -> None:
    """Rewrite an async test so that it needs no pytest plugin."""
    margin = script.margin(test.body[0])
    decorators = test.decorator_list
    header = script.span(decorators[-1])[1] if decorators else script.span(test)[0]
    keyword = script.text.index("async", header)
    script.splice(keyword, script.text.index("def", keyword), "")
    for decorator in decorators:
        if last_name(decorator) in ("asyncio", "anyio"):
            start, end = script.span(decorator)
            script.splice(start - 1, end + 1 + len(script.margin(test)), "")
    start, end = script.span(test.body[0])[0], script.span(test)[1]
    body = f"async def scenario():\n{margin}    {script.indented(start, end)}"
    script.splice(start, end, f"{body}\n\n{margin}asyncio.run(scenario())")
    script.note("signature", name, after="asyncio.run")


def _has_check(node: ast.AST) -> bool:
    """Whether `node` contains any check, even one that cannot fail."""
    return bool(list(reached_checks([node], {})))


def _rename(script: Script, node: Definition, name: str) -> None:
    script.rename(node, name)
    script.note("renamed", name, node.name, name)


def _mend_self(script: Script, test: Function, *, method: bool) -> None:
    """Add a missing `self` to a test method, or remove a stray one from a test function."""
    parameters = [argument.arg for argument in test.args.args]
    if test.decorator_list or parameters != ([] if method else ["self"]):
        return
    header = re.compile(r"\([^)]*\)").search(script.text, script.span(test)[0])
    if header is None or test.args.vararg:
        return
    script.splice(*header.span(), "(self)" if method else "()")
    script.note("signature", test.name, header[0], "(self)" if method else "()")
    if not method:
        for node in ast.walk(test):
            match node:
                case ast.Attribute(value=ast.Name(id="self")) if node.attr.startswith("assert"):
                    script.replace(node.value, "unittest.TestCase()")
