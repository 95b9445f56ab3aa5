"""The three catalogues of mutants: which operators each has, and applying them to a module."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Literal, get_args

from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.mutants import noise, operators, slip_operators, statement_operators
from suitesmith.mutants.cosmic import cosmic_ray_mutants
from suitesmith.mutants.edits import Edit, Operator, Parents
from suitesmith.mutants.equivalence import Bytecode, changes_nothing
from suitesmith.mutants.newer_syntax import contains_mask
from suitesmith.mutants.rendering import outermost_fstring, render
from suitesmith.mutants.text import Text, mask_newer_syntax, parse
from suitesmith.mutants.validity import Statements, compiles, may_not_compile
from suitesmith.records.mutant import Mutant

Catalogue = Literal["study", "default", "cosmic-ray"]
CATALOGUES: tuple[Catalogue, ...] = get_args(Catalogue)
CATEGORIES = (
    *("arith", "assign", "bitwise", "boolean", "boundary", "builtin", "call", "compare"),
    *("condition", "decorator", "exception", "index", "keyword", "lambda", "loop", "match"),
    *("return", "statement", "string", "unary", "update"),
)

_MAX_DEPTH = 3000
"""About as deep as Python 3.11 can parse. Newer versions go deeper, but we would be too slow."""

_SHARED = (
    operators.comparisons,
    operators.constants,
    operators.string_methods,
    operators.logic,
    operators.arithmetic,
    operators.values,
    operators.control_flow,
    operators.decorators,
)
_STUDY = (*_SHARED, operators.letter_case, operators.unary_to_plus)
_DEFAULT = (
    *_SHARED,
    operators.chained_comparisons,
    operators.bare_conditions,
    operators.unary_removal,
    operators.calls,
    statement_operators.dropped_statements,
    statement_operators.yields,
    statement_operators.context_managers,
    statement_operators.remaining_statements,
    statement_operators.conditions,
    slip_operators.keyword_values,
    slip_operators.builtins,
    slip_operators.indices,
    slip_operators.updates,
)


def mutate(
    source: str,
    catalogue: Catalogue,
    *,
    function: str | None = None,
    skip_calls: Sequence[str] = (),
    skip_categories: Sequence[str] = (),
    as_published: bool = True,
) -> list[Mutant]:
    """List the mutants of `source` in order of position; with `function`, only that definition's.

    Every `default` mutant compiles and differs from `source`. The other catalogues, as published,
    include some that don't; `as_published=False` drops those. Skipping a mutant does not change
    the ids of the others.
    """
    if catalogue != "cosmic-ray" and (unknown := set(skip_categories) - set(CATEGORIES)):
        known = ", ".join(CATEGORIES)
        raise InputError(f"{min(unknown)!r} is not a category of mutants; these are: {known}")
    mutants = iter_mutants(source, catalogue, function=function)
    if skip_calls:
        mutants = _outside_calls(mutants, source, skip_calls)
    if not as_published and catalogue != "default":
        statements = Statements(parse(source), Text(source))
        mutants = (m for m in mutants if statements.still_compile(m) and statements.differ(m))
    return [mutant for mutant in mutants if mutant.category not in skip_categories]


def _outside_calls(
    mutants: Iterable[Mutant], source: str, patterns: Sequence[str]
) -> Iterator[Mutant]:
    """Drop the mutants that lie wholly inside a call that matches one of `patterns`."""
    text, is_in_call = Text(source), bytearray(len(source) + 1)
    for call in noise.calls_matching(parse(source), patterns):
        start, end = text.start(call), text.end(call)
        is_in_call[start:end] = [True] * (end - start)
    return (m for m in mutants if not all(is_in_call[m.start : max(m.end, m.start + 1)]))


def iter_mutants(
    source: str, catalogue: Catalogue, *, function: str | None = None
) -> Iterator[Mutant]:
    """Yield the catalogue's mutants lazily, for callers that need only the first few."""
    tree, text = parse(source), Text(source)
    statements = Statements(tree, text)
    mutants: Iterable[Mutant]
    if catalogue == "study":
        bytecode = Bytecode(source, statements)
        candidates = apply_operators(tree, text, _STUDY, skip_noise=False)
        mutants = (mutant for mutant, _ in candidates if not bytecode.is_same(mutant))
    elif catalogue == "default":
        candidates = apply_operators(tree, text, _DEFAULT, skip_noise=True)
        mutants = (
            m for m, needs_check in candidates if not needs_check or statements.still_compile(m)
        )
    else:
        mutants = cosmic_ray_mutants(text)
    if function is not None:
        spans = [text.lines_of(node) for node in tree.body if getattr(node, "name", "") == function]
        if not spans:
            raise InputError(f"the module defines no function or class named `{function}`")
        mutants = (m for m in mutants if any(start <= m.start < end for start, end in spans))
    seen: Counter[str] = Counter()
    for mutant in mutants:
        seen[mutant.id] += 1  # Ids can repeat, as the parts of an f-string share a position.
        repeat = seen[mutant.id]
        yield mutant if repeat == 1 else replace(mutant, id=f"{mutant.id}#{repeat}")


def apply_operators(
    tree: ast.Module, text: Text, catalogue: Sequence[Operator], *, skip_noise: bool
) -> Iterator[tuple[Mutant, bool]]:
    """Yield each mutant, and whether it might not compile. Docstrings are never mutated."""
    is_masked = cache(lambda: mask_newer_syntax(text.source) != text.source)
    parents = _mutable_nodes(tree, noise.inert if skip_noise else noise.docstring)
    nonlocal_names = {n for node in parents if isinstance(node, ast.Nonlocal) for n in node.names}
    # Pair each edit with the node whose position goes into the mutant's id.
    edits: list[tuple[Any, Edit]] = [
        (outermost_fstring(node, parents) or node, edit)
        for node in parents
        for operator in catalogue
        for edit in operator(node)
        if edit.old in parents and not changes_nothing(edit)
        if not (skip_noise and noise.is_pointless(edit, parents))
    ]
    for anchor, edit in sorted(edits, key=lambda found: (found[0].lineno, found[0].col_offset)):
        try:
            span = render(edit, text, parents)
        except ValueError:  # Before Python 3.12, an f-string can't hold every expression.
            continue
        except RecursionError:
            raise InputError(f"line {anchor.lineno}: the expression is nested too deeply") from None
        if contains_mask(span.text) and is_masked():  # The mutant would contain mask filler.
            continue
        needs_check = may_not_compile(edit, parents, nonlocal_names) or (
            isinstance(anchor, ast.JoinedStr) and not compiles(f"async def f(): ({span.text})")
        )
        place = f"{anchor.lineno}:{anchor.col_offset}-{anchor.end_lineno}:{anchor.end_col_offset}"
        name = f"{edit.category}:{place}:{edit.variant}"
        yield Mutant(name, edit.category, text.line_at(span.start), *span), needs_check


def _mutable_nodes(tree: ast.Module, exempt_in: Callable[[ast.AST], Iterable[ast.AST]]) -> Parents:
    """Map each node outside the exempt subtrees to its parent, breadth first."""
    parents: Parents = {}
    exempt: set[ast.AST] = set()
    level: list[ast.AST] = [tree]
    for _ in range(_MAX_DEPTH):
        children: Parents = {}
        for node in level:
            exempt.update(exempt_in(node))
            for child in ast.iter_child_nodes(node):
                if child not in exempt and (child._fields or isinstance(child, ast.stmt)):
                    children[child] = node
        if not children:
            return parents
        parents |= children
        level = list(children)
    raise InputError(f"the code is nested too deeply: over {_MAX_DEPTH:,} levels")
