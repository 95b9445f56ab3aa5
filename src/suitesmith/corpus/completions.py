"""Measures of generated Java tests, which are never compiled or run."""

from suitesmith.records.measures import Measures
from suitesmith.records.task import Task
from suitesmith.suites.vacuity import Rule, label
from suitesmith.suites.vacuity.java_syntax import is_complete, nodes, test_methods, text


def measure_completion(task: Task, completion: str, rule: Rule) -> Measures:
    """Whether the text that follows `task.source` is a whole test, and one that checks anything.

    Its form is its body with comments and layout gone, and every literal and every name but a
    called method's replaced by its kind.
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
    parses = is_complete(method)
    vacuous = label(completion, task.source, language="java", rule=rule).vacuous
    return Measures(task.id, {"parses": parses, "vacuous": vacuous}, " ".join(form))
