"""What holds of the `default` mutants of any code, checked on the standard library's."""

import ast
import random
import sysconfig
import tokenize
from pathlib import Path

import pytest

from suitesmith.mutants import mutate, noise
from suitesmith.mutants.grouping import group_by_statement
from suitesmith.mutants.text import Text, compile_quietly, parse
from suitesmith.mutants.validity import Statements

LIBRARY = Path(sysconfig.get_path("stdlib"))
QUICK = ["contextlib.py", "sched.py", "asyncio/timeouts.py"]
OTHERS = sorted({path.name for path in LIBRARY.glob("*.py")} - set(QUICK))
MODULES = [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in OTHERS)]

FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef
DECLARATIONS = FUNCTIONS | ast.ClassDef | ast.Global | ast.Nonlocal | ast.Try | ast.TryStar


def read(name):
    with tokenize.open(LIBRARY / name) as file:
        return file.read()


def acting_statements(node, function=None):
    """The statements under `node` that do something, less logging, metadata and the like."""
    inert = set(noise.inert(node))
    function = node if isinstance(node, FUNCTIONS) else function
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case) and child not in inert:
            if does_something(child, function):
                yield child
            yield from acting_statements(child, function)


def does_something(node, function):
    match node:
        case ast.Import() | ast.ImportFrom():
            return function is not None
        case ast.Raise() if function and node in function.body:
            return not any("abstractmethod" in ast.unparse(d) for d in function.decorator_list)
        case ast.Return(None):  # It does if a later statement follows a block that holds it.
            blocks = (getattr(holder, "body", ()) for holder in ast.walk(function))
            earlier = (s for block in blocks if isinstance(block, list) for s in block[:-1])
            return any(node in ast.walk(s) for s in earlier if not isinstance(s, FUNCTIONS))
        case ast.If(_, body, orelse):
            return any(not isinstance(s, ast.Pass) for s in {*body, *orelse} - {*noise.inert(node)})
        case ast.AnnAssign(value=None) | ast.match_case() | ast.Pass():
            return False
    return not isinstance(node, DECLARATIONS)


@pytest.mark.parametrize("name", MODULES)
def test_every_statement_that_does_something_has_a_mutant(name):
    source = read(name)
    mutants = mutate(source, "default")
    groups = group_by_statement(source, mutants)
    assert sorted(m.id for group in groups for m in group.mutants) == sorted(m.id for m in mutants)
    lines = {group.line for group in groups}
    bare = [s for s in acting_statements(parse(source)) if s.lineno not in lines]
    assert [f"{s.lineno}: {ast.unparse(s)}" for s in bare] == []


@pytest.mark.parametrize("name", MODULES)
def test_a_mutant_compiles_and_differs_from_the_original(name):
    source = read(name)
    statements, mutants = Statements(parse(source), Text(source)), mutate(source, "default")
    for mutant in random.Random(0).sample(mutants, min(len(mutants), 40)):
        before, after = map(parse, statements.around(mutant))
        assert ast.dump(before) != ast.dump(after), mutant
        compile_quietly(after)
