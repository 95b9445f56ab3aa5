"""Saying in a few words what sets each chosen case apart."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from .cases import ATOMS, OPENER, Call, Case, walk
from .choice import Choice
from .examples import DOCSTRING
from .kinds import traits
from .kinds.fakes import SIDE_EFFECT
from .starting import ORDINARY
from .tracing import ABOVE, BELOW, EQUAL, EVENTS, FALSE, NEVER, TRUE, Site

_LONGEST = 44
_OPPOSITES = {
    ast.Eq: ast.NotEq,
    ast.Lt: ast.GtE,
    ast.Gt: ast.LtE,
    ast.In: ast.NotIn,
    ast.Is: ast.IsNot,
}
_OPPOSITES |= {after: before for before, after in _OPPOSITES.items()}
_RELATIONS = {BELOW: ast.Lt, EQUAL: ast.Eq, ABOVE: ast.Gt}
_FIXED = {DOCSTRING: "docstring example", ORDINARY: "typical input"}


def labels(
    choices: list[Choice], sites: list[Site], own: set[int], focus: set[str]
) -> list[list[str]]:
    """For each case, the ways to tell it from the others, the best first.

    The best is the rarest condition that it meets, preferably among the features `own`, and about
    an argument as it was passed. `focus` has the templates of the method under test.
    """
    counts = Counter(feature for choice in choices for feature in choice.execution.direct)
    shown = Counter(label for each in choices for label in set(_values(each.execution.case)))
    everywhere = {label for label, count in shown.items() if count == len(choices) > 1}
    used: set[str] = set()
    found = []
    for choice in choices:
        execution = choice.execution
        features = execution.direct
        rare = [f for f in features if counts[f] < max(len(choices), 2) and _holds(f, features)]
        rare.sort(
            key=lambda f: (f not in own, counts[f], f not in choice.duties, f % EVENTS != TRUE, -f)
        )
        first = [_FIXED.get(execution.origin, ""), choice.trait, *_failures(execution.case)]
        if execution.origin.startswith("test"):
            first.append(execution.origin.removeprefix("test").replace("_", " ").strip())
        names = {each.name for call in execution.case for each in call.operation.parameters}
        # After `index -= 1`, "index == 0" would be false of the argument that the test passes.
        true = [f for f in rare if names.isdisjoint(sites[f // EVENTS].assigned)]
        plain = [f for f in true if f in own and not sites[f // EVENTS].assigned]
        mine = [_condition(sites[f // EVENTS], f % EVENTS) for f in plain]
        inner = (f for f in true if f not in plain)
        theirs = [_condition(sites[f // EVENTS], f % EVENTS) for f in inner]
        mine.sort(key=lambda text: names.isdisjoint(re.findall(r"\w+", text)))
        calls = [
            call for call in execution.case[:0:-1] if not focus or call.operation.template in focus
        ]
        special = [each for call in calls for each in traits(call) if not each.startswith("varied")]
        values = [each for each in _values(execution.case) if each not in everywhere]
        options = [*first, *mine, *special, *theirs[:3], *values]
        options = [each for each in dict.fromkeys(options) if 0 < len(each) <= _LONGEST]
        options.sort(key=lambda each: each in used and each != _FIXED[DOCSTRING])
        used.update(options[:1])
        found.append(options[:8])
    return found


def _holds(feature: int, features: frozenset[int]) -> bool:
    """Whether a condition went only this way. In a loop it may have gone each way in turn."""
    site, event = feature - feature % EVENTS, feature % EVENTS
    rivals = (FALSE, TRUE) if event in (FALSE, TRUE) else tuple(_RELATIONS)
    return not any(site + other in features for other in rivals if other != event)


def _condition(site: Site, event: int) -> str:
    node = site.node
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and FALSE <= event <= ABOVE:
        written = type(node.ops[0])
        operator = _RELATIONS.get(event) or (written if event == TRUE else _OPPOSITES[written])
        return ast.unparse(ast.Compare(node.left, [operator()], node.comparators))
    if isinstance(node, ast.Name | ast.Attribute) and event in (TRUE, FALSE):
        subject = re.sub(r"^self$", "items", ast.unparse(node)).removeprefix("self.")
        return f"{'with' if event == TRUE else 'without'} {subject}"
    if isinstance(node, ast.expr) and event in (TRUE, FALSE):
        return ast.unparse(node if event == TRUE else ast.UnaryOp(ast.Not(), node))
    return f"empty {node.id}" if event == NEVER and isinstance(node, ast.Name) else ""


def _failures(case: Case) -> Iterator[str]:
    for _, value in walk(case):
        if type(value) is Call and SIDE_EFFECT in value.arguments:
            yield f"{value.operation.name.removeprefix('mock_')} fails"
            error = repr(value.arguments[SIDE_EFFECT]).partition("(")[0]
            yield f"{value.operation.name} raises {error}"


def _values(case: Case) -> Iterator[str]:
    calls = case[: OPENER - 1 : -1]
    yield from (f"with {keyword}" for call in calls for _, keyword, _ in call.passed if keyword)
    places = sorted((each for call in calls for each in walk(call)), key=lambda each: len(each[0]))
    for path, value in places:
        name = next((part for part in reversed(path) if type(part) is str), "")
        if type(value) in ATOMS and len(repr(value)) < 20 and f"{name}{value!r}".isascii():
            yield f"{name} = {value!r}"
