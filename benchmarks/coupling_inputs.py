"""A pool of calls for a function: those that the search finds, and random variations of them.

The pool depends on neither the bug nor the operators under trial.
"""

import ast
import copy
import random

from suitesmith.cache import Cache, content_key
from suitesmith.mutants import mutate
from suitesmith.records.task import Task
from suitesmith.search.finding import Options, find_cases
from suitesmith.search.suite_runner import SuiteRunner

EFFORT = 3000
SIZE = 200


def calls_for(runner, row):
    """Up to `SIZE` distinct calls, each as source text."""
    cache, key = Cache("benchmark-coupling-seeds", list[str]), content_key(row["source"], EFFORT)
    if (seeds := cache.get(key)) is None:
        cache.put(key, seeds := list(searched(runner, row)))
    rng, pool = random.Random(row["id"]), dict.fromkeys(seeds)
    for _ in range(SIZE * 5 if seeds else 0):
        call = ast.parse(rng.choice(rng.choice([seeds, list(pool)])), mode="eval").body
        for _ in range(rng.randint(1, 3)):
            vary(call, rng, "".join(strings_in(seeds)) or "a")
        pool[ast.unparse(call)] = None
        if len(pool) >= SIZE:
            break
    return list(pool)


def searched(runner, row):
    task = Task(id=row["id"], source=row["source"], function=row["function"])
    mutants = mutate(task.source, "study")
    for report in find_cases(SuiteRunner(runner, task), mutants, Options(effort=EFFORT)):
        for step in (case.steps[0] for case in report.cases if report.name == task.function):
            arguments = (
                f"{name}={value}" if is_keyword else value
                for name, is_keyword, value in step.arguments
            )
            yield f"{task.function}({', '.join(arguments)})"


def strings_in(calls):
    return (text for call in calls for text in call.replace('"', "'").split("'")[1::2])


def vary(call, rng, alphabet):
    """Change one number, string or collection among the arguments, keeping its type."""
    places = [n for n in ast.walk(call) if isinstance(n, ast.Constant | ast.List | ast.Set)]
    match node := rng.choice(places) if places else None:
        case ast.Constant(bool(value)):
            node.value = not value
        case ast.Constant(int(value) | float(value)):
            others = [n.value for n in places if type(getattr(n, "value", None)) is type(value)]
            near = [value + 1, value - 1, value * 2, -value, rng.randint(0, 12), rng.choice(others)]
            node.value = type(value)(rng.choice(near))
        case ast.Constant(str(value)):
            letters = list(value)
            vary_sequence(letters, rng, rng.choice([*alphabet, *alphabet.swapcase()[::4]]))
            node.value = "".join(letters)
        case ast.List(items) | ast.Set(items) if items:
            vary_sequence(items, rng, copy.deepcopy(rng.choice(items)))


def vary_sequence(items, rng, new):
    action = rng.choice(["insert", "insert", "remove", "shuffle"])
    if action == "insert" or not items:
        items.insert(rng.randint(0, len(items)), new)
    elif action == "remove":
        del items[rng.randrange(len(items))]
    else:
        rng.shuffle(items)
