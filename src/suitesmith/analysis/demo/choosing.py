"""Choosing the function that the demo shows."""

import difflib
from collections.abc import Sequence

from suitesmith.analysis.results import Results
from suitesmith.errors import InputError
from suitesmith.records.task import Task

_SUGGESTIONS = 5


def find(name: str, tasks: Sequence[Task]) -> Task:
    """Find the task whose id is `name`, or else the only one whose function has that name."""
    found = [task for task in tasks if task.id == name]
    found = found or [task for task in tasks if task.function == name]
    if len(found) == 1:
        return found[0]
    ids = [task.id for task in found] or _similar(name, tasks)
    problem = f"several functions are named `{name}`" if found else f"no function is `{name}`"
    hint = "".join(f"\n  {id}" for id in ids[:_SUGGESTIONS])
    raise InputError(
        f"{problem}. " + (f"Did you mean:{hint}" if hint else "`suitesmith demo --list` has all.")
    )


def most_instructive(results: Results) -> Task:
    """Pick the function with the most suites that kill a mutant.

    A suite that the harness edited counts twice, since it gives the demo more to show.
    """
    return max(
        results.subjects,
        key=lambda subject: sum(
            2 if grade.changes else 1
            for attempt in subject.attempts.values()
            for grade in attempt.grades.values()
            if grade.killed and attempt.reply.reply
        ),
    ).task


def _similar(name: str, tasks: Sequence[Task]) -> list[str]:
    by_word: dict[str, list[str]] = {}
    for task in tasks:
        for word in (task.id, task.function or task.id):
            by_word.setdefault(word.lower(), []).append(task.id)
    words = difflib.get_close_matches(name.lower(), by_word, _SUGGESTIONS)
    words += [word for word in by_word if name.lower() in word]
    return list(dict.fromkeys(id for word in words for id in by_word[word]))
