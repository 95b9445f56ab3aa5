"""Merging the tests in a model's reply into an existing test file."""

import ast
import re
from collections.abc import Collection, Sequence

from suitesmith.grade.repair.structure import fresh_name
from suitesmith.suites.script import Script, is_test, parse
from suitesmith.suites.syntax import Definition, Function


def merge(suite: str, addition: str, failing: Collection[str]) -> str:
    """Merge `addition` into `suite`; both must parse. `failing` has pytest's names for tests.

    A definition replaces the one of the same name, unless the old one is a passing test. Models
    often reuse a name for another case, so the new test is then added under a fresh name.
    """
    old, new = Script(suite), Script(addition)
    imports = [node for node in new.tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    old.require(ast.unparse(node) for node in imports if "__future__" not in ast.unparse(node))
    rest = [node for node in new.tree.body if node not in imports]
    added = _merge_block(old, old.tree.body, new, rest, failing, "")
    # A corrected test may need a new decorator or table, which must be defined above it.
    if first := _first_redefined(old, rest):
        start = old.span(first)[0] - len(_comment_above(old, first))
        support = [node for node in added if not _holds_tests(node)]
        old.splice(start, start, "".join(f"{added.pop(node)}\n\n\n" for node in support))
    merged = "\n\n\n".join([old.edited().rstrip("\n"), *added.values()]) + "\n"
    try:
        parse(merged)
    except SyntaxError:  # For example, new methods indented differently from their class's.
        return suite
    return merged


def _merge_block(
    old: Script,
    body: Sequence[ast.stmt],
    new: Script,
    incoming: Sequence[ast.stmt],
    failing: Collection[str],
    prefix: str,
) -> dict[ast.stmt, str]:
    """Replace the definitions in `body` that `incoming` redefines. Return the rest, with text."""
    named = {node.name: node for node in body if isinstance(node, Definition)}
    present = set(map(_key, body))
    taken = {*named, *(node.name for node in incoming if isinstance(node, Definition))}
    added = {}
    for node in incoming:
        if _key(node) in present:
            continue
        present.add(_key(node))
        text = new.source(node)
        comment = _comment_above(new, node)
        if not isinstance(node, Definition) or node.name not in named:
            added[node] = comment + text
        elif isinstance(node, ast.ClassDef) and isinstance(own := named[node.name], ast.ClassDef):
            methods = _merge_block(old, own.body, new, node.body, failing, f"{prefix}{own.name}::")
            gap = f"\n\n{old.margin(own.body[0])}"
            old.append(own, "".join(gap + text for text in methods.values()))
        elif is_test(node) and prefix + node.name not in failing:
            name = fresh_name(node.name, taken)
            added[node] = comment + text.replace(f"def {node.name}", f"def {name}", 1)
        else:
            old.replace(named[node.name], text)
    return added


def _first_redefined(old: Script, incoming: Sequence[ast.stmt]) -> Definition | None:
    present = set(map(_key, old.tree.body))
    names = {n.name for n in incoming if isinstance(n, Definition) and _key(n) not in present}
    return next((n for n in old.tree.body if isinstance(n, Definition) and n.name in names), None)


def _holds_tests(node: ast.stmt) -> bool:
    return any(is_test(each) for each in (node, *getattr(node, "body", ())))


def _comment_above(script: Script, node: ast.stmt) -> str:
    """The text of the comments just above `node`, including those before a blank line."""
    found = re.search(r"(?m)^[ \t]*((?:#.*\n\s*)+)\Z", script.text[: script.span(node)[0]])
    return found[1] if found else ""


def _key(node: ast.stmt) -> str:
    """A key to compare statements by. Two tests that differ only in name get the same key."""
    text = ast.dump(node)
    if isinstance(node, Function) and is_test(node):
        return text.replace(repr(node.name), "", 1)
    return text
