"""Saying in a few words what sets each chosen case apart."""

import ast
from collections import Counter
from typing import Any

from .cases import Case
from .choose import Choice
from .examples import DOCSTRING
from .tracing import ABOVE, BELOW, EQUAL, EVENTS, FALSE, NEVER, TRUE, Site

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
            *_traits(trial.case),
        ]
        if trial.origin == DOCSTRING:
            options = []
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


def _traits(case: Case) -> list[str]:
    call = case[-1]
    odd = [f"{trait} {name}" for name, _, value in call.passed if (trait := _trait(value))]
    given = [f"with {keyword}" for _, keyword, _ in call.passed if keyword]
    return [*odd, *given, "typical input"]


def _trait(value: Any) -> str:
    if type(value) in (int, float):
        return "negative" if value < 0 else "zero" if value == 0 else "large" * (value >= 1000)
    if type(value) in (str, bytes, list, tuple, set, dict):
        if type(value) is str and value != value.strip():
            return "padded"
        return (
            "empty" if not value else "single item in" * (len(value) == 1 and type(value) is list)
        )
    return "no" if value is None else ""
