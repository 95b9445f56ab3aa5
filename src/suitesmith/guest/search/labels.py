"""Saying in a few words what sets each chosen case apart."""

import ast
from collections import Counter

from .cases import Case
from .choose import Choice
from .examples import DOCSTRING
from .tracing import ABOVE, BELOW, EQUAL, EVENTS, FALSE, NEVER, TRUE, Site
from .traits import traits

_LONGEST = 48
_OPPOSITES = {
    ast.Eq: ast.NotEq,
    ast.Lt: ast.GtE,
    ast.Gt: ast.LtE,
    ast.In: ast.NotIn,
    ast.Is: ast.IsNot,
}
_OPPOSITES |= {after: before for before, after in _OPPOSITES.items()}
_RELATIONS = {BELOW: ast.Lt, EQUAL: ast.Eq, ABOVE: ast.Gt}


def labels(choices: list[Choice], sites: list[Site], own: set[int]) -> list[str]:
    """For each case, the rarest condition that it meets, or else what is special in its arguments.

    Conditions among the features `own`, which are the target's own code, are preferred.
    """
    counts = Counter(feature for choice in choices for feature in choice.trial.features)
    used: list[str] = []
    for choice in choices:
        trial = choice.trial
        rare = [f for f in trial.features if counts[f] < max(len(choices), 2)]
        rare.sort(key=lambda f: (f not in own, counts[f], f % EVENTS != TRUE, -f))
        options = [
            *(_condition(sites[f // EVENTS], f % EVENTS) for f in rare),
            *_arguments(trial.case),
        ]
        if trial.origin == DOCSTRING:
            options = []
        elif choice.trait:
            options = [choice.trait]
        elif trial.origin.startswith("test"):
            options.insert(0, trial.origin.removeprefix("test").replace("_", " ").strip())
        fallback = "docstring example" if trial.origin == DOCSTRING else ""
        used.append(
            next((o for o in options if 0 < len(o) <= _LONGEST and o not in used), fallback)
        )
    return used


def _condition(site: Site, event: int) -> str:
    node = site.node
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and FALSE <= event <= ABOVE:
        written = type(node.ops[0])
        operator = _RELATIONS.get(event) or (written if event == TRUE else _OPPOSITES[written])
        return ast.unparse(ast.Compare(node.left, [operator()], node.comparators))
    if isinstance(node, ast.expr) and event in (TRUE, FALSE):
        return ast.unparse(node if event == TRUE else ast.UnaryOp(ast.Not(), node))
    return f"empty {node.id}" if event == NEVER and isinstance(node, ast.Name) else ""


def _arguments(case: Case) -> list[str]:
    given = [f"with {keyword}" for _, keyword, _ in case[-1].passed if keyword]
    return [*traits(case[-1]), *given, "typical input"]
