"""Short labels for the chosen cases, such as "n == 0", for test names and parametrize ids."""

import ast
import re
from collections import Counter

from ..generators import traits
from ..infer.examples import DOCSTRING
from ..infer.reading.facts import names_in
from ..model.cases import OPENER, Call
from ..run.executor import TYPICAL_CASE
from ..run.tracing import ABOVE, BELOW, EQUAL, EVENTS, FALSE, NEVER, TRUE, Site
from .choice import Choice

_LABELLED_TRAITS = ("empty", "zero", "negative", "no ", "non-")
"""Prefixes of edge-case labels that any case may get. Other edge cases need `Choice.trait`."""
_OPPOSITES = {ast.Eq: ast.NotEq, ast.Lt: ast.GtE, ast.Gt: ast.LtE}
_OPPOSITES |= {ast.In: ast.NotIn, ast.Is: ast.IsNot}
_OPPOSITES |= {after: before for before, after in _OPPOSITES.items()}
_MIRRORED = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Eq: ast.Eq, ast.NotEq: ast.NotEq}
_MIRRORED |= {after: before for before, after in _MIRRORED.items()}
_RELATIONS = {BELOW: ast.Lt, EQUAL: ast.Eq, ABOVE: ast.Gt}
DOCUMENTED, TYPICAL, LARGER = "docstring example", "typical input", "larger input"
_FIXED = {DOCSTRING: DOCUMENTED, TYPICAL_CASE: TYPICAL}


def labels(
    choices: list[Choice], sites: list[Site], own_features: set[int], focus: set[str]
) -> list[list[str]]:
    """List, for each case, the labels that tell it from the others, the best first.

    A label may be a condition among `own_features`, such as "n == 0". `focus` has the templates of
    the method under test.
    """
    counts = Counter(feature for choice in choices for feature in choice.execution.direct)
    found = []
    for choice in choices:
        execution = choice.execution
        calls = [c for c in execution.case[OPENER:] if not focus or c.operation.template in focus]
        features = [
            f for f in execution.direct & own_features if _went_one_way(f, execution.direct)
        ]
        guard = _guard_of_raise(features, sites) if execution.raises else None
        if execution.raises or len(calls) > 1:  # Other conditions may be unrelated.
            features = [guard] if guard is not None else []
        else:
            features = [f for f in features if counts[f] == 1 or f in choice.required_goals]
        features.sort(
            key=lambda f: (f % EVENTS not in (TRUE, EQUAL), counts[f], f % EVENTS != EQUAL, -f)
        )
        conditions = _conditions([(sites[f // EVENTS], f % EVENTS) for f in features], calls)
        usual = [t for call in calls[-1:] for t in traits(call) if t.startswith(_LABELLED_TRAITS)]
        options = [_FIXED.get(execution.origin, ""), choice.trait, *conditions, *usual]
        options.append(_words_of_test_name(execution.origin))
        found.append([*filter(None, dict.fromkeys(options))])
    return found


def _guard_of_raise(features: list[int], sites: list[Site]) -> int | None:
    """Find the feature of the `if` test that led to a `raise`. None if several parts of it ran."""
    raised = {sites[f // EVENTS].node for f in features}
    for site in (sites[f // EVENTS] for f in features):
        if isinstance(site.node, ast.If) and any(
            isinstance(each, ast.Raise) and each in raised for each in site.node.body
        ):
            tests = [f for f in features if sites[f // EVENTS].statement == site.statement]
            tests = [f for f in tests if f % EVENTS in (FALSE, TRUE)]
            return tests[0] if len(tests) == 1 else None
    return None


def _conditions(events: list[tuple[Site, int]], calls: list[Call]) -> list[str]:
    """Format as labels the conditions on arguments or attributes, skipping those on locals."""
    parameters = {each.name: each for call in calls for each in call.operation.parameters}
    found = []
    for site, event in events:
        text = re.sub(r"\bself\.(_(?!_))?", "", _condition(site, event))
        names = names_in(site.node)
        about = parameters.get(re.sub(r"^with(out)? | is (not )?None$", "", text))
        # After `index -= 1`, "index == 0" would be false of the argument that the test passes.
        # Also skip "with x" and "x is None" for an optional `x`: the call already shows that.
        if not site.assigned.isdisjoint(parameters) or (about and not about.required):
            continue
        if " for " in text or any(name.startswith("_") for name in names):
            continue
        if not site.assigned and not names.isdisjoint({"self", *parameters}):
            found.append(text)
    return found


def _words_of_test_name(origin: str) -> str:
    """Turn "test_rejects_empty_name" into "rejects empty name". Under three words gives ""."""
    words = origin.split("_")[1:] if origin.startswith("test") else []
    return " ".join(words) if len(words) > 2 else ""


def _went_one_way(feature: int, features: frozenset[int]) -> bool:
    """Whether `feature` was its condition's only outcome. In a loop, there may be several."""
    site, event = feature - feature % EVENTS, feature % EVENTS
    rivals = (FALSE, TRUE) if event in (FALSE, TRUE) else tuple(_RELATIONS)
    return not any(site + other in features for other in rivals if other != event)


def _condition(site: Site, event: int) -> str:
    node = site.node
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and FALSE <= event <= ABOVE:
        written = type(node.ops[0])
        operator = _RELATIONS.get(event) or (written if event == TRUE else _OPPOSITES[written])
        left, right = node.left, node.comparators[0]
        if isinstance(left, ast.Constant) and operator in _MIRRORED:
            left, right, operator = right, left, _MIRRORED[operator]
        return ast.unparse(ast.Compare(left, [operator()], [right]))
    if isinstance(node, ast.stmt):
        return ""
    if isinstance(node, ast.Name | ast.Attribute) and event in (TRUE, FALSE):
        subject = re.sub(r"^self$", "items", ast.unparse(node))
        return f"{'with' if event == TRUE else 'without'} {subject}"
    if event in (TRUE, FALSE):
        return ast.unparse(node if event == TRUE else ast.UnaryOp(ast.Not(), node))
    return f"empty {node.id}" if event == NEVER and isinstance(node, ast.Name) else ""
