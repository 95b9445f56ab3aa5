"""Measures of generated Java tests, which are never compiled or run."""

from collections import defaultdict
from collections.abc import Sequence

from suitesmith.records.measures import Measures
from suitesmith.records.task import Task
from suitesmith.suites.vacuity import Label, Rule, label
from suitesmith.suites.vacuity.java_syntax import is_closed, is_complete, nodes, test_methods, text


def measure_completions(completions: Sequence[tuple[Task, str]], rule: Rule) -> list[Measures]:
    """Measure an arm's completions, and flag those with the same form as another task's."""
    measured = [measure_completion(task, completion, rule) for task, completion in completions]
    tasks_with = defaultdict(set)
    for each in measured:
        tasks_with[each.form].add(each.id)
    for each in measured:
        is_repeated = len(tasks_with[each.form]) > 1
        each.values["repeated_form"] = None if each.values["cut_off"] else is_repeated
    return measured


def measure_completion(task: Task, completion: str, rule: Rule) -> Measures:
    """Measure whether a completion of `task.source` is a whole test, and whether it is vacuous.

    `vacuous` is None for a test that was cut off, since checks usually come last. The test's form
    is its body without comments or layout, with each literal and name replaced by its node type,
    except the names of called methods.
    """
    method = test_methods(completion, task.source)[0]
    body = method.child_by_field_name("body") or method
    form = []
    for node in nodes(body):
        if node.type.endswith("literal"):
            form.append(node.type)
        elif node.type == "method_invocation":
            form.append(text(node.child_by_field_name("name")))
        elif not node.children and not (node.parent and node.parent.type.endswith("literal")):
            form.append(node.type)
    cut_off = not is_closed(method)
    found = label(completion, task.source, language="java", rule=rule)
    vacuous = None if cut_off or found is Label.UNPARSED else found.vacuous
    values: dict[str, bool | float | None]
    values = {"parses": is_complete(method), "cut_off": cut_off, "vacuous": vacuous}
    return Measures(task.id, values, " ".join(form))
