"""The three catalogues."""

import ast
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, get_args

from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.mutants import noise, operators
from suitesmith.mutants.cosmic import cosmic_ray_mutants
from suitesmith.mutants.equivalence import Bytecode
from suitesmith.mutants.operators import Edit, Operator
from suitesmith.mutants.rendering import Parents, outermost_fstring, render
from suitesmith.mutants.text import Text, parse
from suitesmith.records.mutant import Mutant

Catalogue = Literal["study", "default", "cosmic-ray"]
CATALOGUES: tuple[Catalogue, ...] = get_args(Catalogue)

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
)


def mutate(source: str, catalogue: Catalogue, *, function: str | None = None) -> list[Mutant]:
    """The live mutants of `source`, by position; `function` narrows them to one definition."""
    return list(iter_mutants(source, catalogue, function=function))


def iter_mutants(
    source: str, catalogue: Catalogue, *, function: str | None = None
) -> Iterator[Mutant]:
    """`mutate`, lazily, for callers that need only the first few."""
    tree, text = parse(source), Text(source)
    mutants: Iterable[Mutant]
    if catalogue == "study":
        bytecode = Bytecode(tree, text)
        candidates = _mutants(tree, text, _STUDY, noise.docstring, lambda *_: False)
        mutants = (mutant for mutant in candidates if not bytecode.is_same(mutant))
    elif catalogue == "default":
        mutants = _mutants(tree, text, _DEFAULT, noise.inert, noise.is_pointless)
    else:
        mutants = cosmic_ray_mutants(text)
    if function is not None:
        spans = [text.lines_of(node) for node in tree.body if getattr(node, "name", "") == function]
        if not spans:
            raise InputError(f"the module defines no function or class named `{function}`")
        mutants = (m for m in mutants if any(start <= m.start < end for start, end in spans))
    seen: Counter[str] = Counter()
    for mutant in mutants:
        seen[mutant.id] += 1  # The parts of an f-string share a position.
        repeat = seen[mutant.id]
        yield mutant if repeat == 1 else replace(mutant, id=f"{mutant.id}#{repeat}")


def _mutants(
    tree: ast.Module,
    text: Text,
    catalogue: Sequence[Operator],
    exempt_in: Callable[[ast.AST], Iterable[ast.AST]],
    is_pointless: Callable[[Edit, set[ast.AST]], bool],
) -> Iterator[Mutant]:
    parents: Parents = {}
    exempt: set[ast.AST] = set()
    edits: list[tuple[Any, Edit]] = []
    queue = deque[ast.AST]([tree])
    while queue:
        node = queue.popleft()
        exempt.update(exempt_in(node))
        for child in ast.iter_child_nodes(node):
            parents[child] = node
            if child._fields or isinstance(child, ast.stmt):
                queue.extend([] if child in exempt else [child])
        for operator in catalogue:
            for edit in operator(node):
                if not is_pointless(edit, exempt):
                    edits.append((outermost_fstring(node, parents) or node, edit))
    for at, edit in sorted(edits, key=lambda found: (found[0].lineno, found[0].col_offset)):
        try:
            span = render(edit, text, parents)
        except ValueError:  # Before Python 3.12, an f-string can't hold every expression.
            continue
        except RecursionError:
            raise InputError(f"line {at.lineno}: the expression is nested too deeply") from None
        place = f"{at.lineno}:{at.col_offset}-{at.end_lineno}:{at.end_col_offset}"
        name = f"{edit.category}:{place}:{edit.variant}"
        yield Mutant(name, edit.category, text.line_at(span.start), *span)
