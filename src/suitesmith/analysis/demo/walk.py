"""Rendering the demo's numbered steps."""

from collections.abc import Iterator

from suitesmith.analysis import listing
from suitesmith.analysis.demo.screen import Screen
from suitesmith.analysis.results import ArmAttempt, Subject
from suitesmith.records.grade import Change, Grade, Level


def walk(subject: Subject, level: Level, screen: Screen) -> str:
    """Render the demo, from source to scores. With no grades, only source and replies are shown."""
    task, attempts = subject.task, subject.attempts
    steps = {
        f"The code under test: {task.id}": screen.block(
            f"{number:3}  {''.join(text for text, _ in line.pieces)}"
            for number, line in enumerate(listing.marked_source(task.source, []), 1)
        ),
        "The replies (x: a line that fails, or that the harness has to mend)": screen.side_by_side(
            {arm: list(_reply(attempt, level)) for arm, attempt in attempts.items()}
        ),
    }
    if grades := {arm: each.grades[level] for arm, each in attempts.items() if each.grades}:
        steps |= {
            "What execution changes (a filled value is what the code does, right or wrong)": (
                screen.side_by_side({arm: list(_changes(grade)) for arm, grade in grades.items()})
            ),
            f"The suites at level {level}": screen.side_by_side(
                {arm: grade.suite.splitlines() or ["(none)"] for arm, grade in grades.items()}
            ),
            "The mutants, survivors last": screen.table(_mutants(subject, grades)),
            "Mutants killed at each level": screen.table(_scores(subject)),
        }
    return "\n\n".join(
        f"{screen.heading(f'{number}. {title}')}\n\n{body}"
        for number, (title, body) in enumerate(steps.items(), 1)
    )


def _reply(attempt: ArmAttempt, level: Level) -> Iterator[str]:
    text = attempt.reply.reply
    # Diff against the `repair` suite if there is one: other levels also rewrite correct lines.
    grade = attempt.grades.get("repair") or attempt.grades.get(level)
    for line, changed in listing.side_by_side(text, grade.suite if grade else text)[0]:
        yield f"{'x' if changed else ' '} {line}"
    if not text:
        yield "(none)"
    elif attempt.reply.cut_off:
        yield "(cut off here)"


def _changes(grade: Grade) -> Iterator[str]:
    if grade.valid:
        yield "It passes as written."
    yield from map(_change, grade.changes)
    yield from (f"still fails  {each.test}: {each.message}" for each in grade.failures)
    if grade.reason:
        yield listing.outcome(grade)


def _change(change: Change) -> str:
    before, after = (listing.brief(text) if text else "" for text in (change.before, change.after))
    if change.kind == "dropped":  # `after` is the reason.
        detail = f"{before or change.test} ({after})"
    else:
        detail = " → ".join(filter(None, (before, after))) or change.test
    return f"{change.kind:8} {detail}"


def _mutants(subject: Subject, grades: dict[str, Grade]) -> list[list[str]]:
    rows = []
    for mutant in subject.mutants:
        verdicts = [grade.verdicts.get(mutant.id) for grade in grades.values()]
        edit = listing.edit(subject.task.source, mutant)
        cells = [verdict.replace("_", " ") if verdict else "-" for verdict in verdicts]
        missed = sum(not verdict.caught for verdict in verdicts if verdict)
        rows.append((missed, [*cells, str(mutant.line), f"{edit.before} → {edit.after}"]))
    rows.sort(key=lambda row: row[0])
    return [[*grades, "line", "change"], *(row for _, row in rows)]


def _scores(subject: Subject) -> list[list[str]]:
    attempts = list(subject.attempts.values())
    rows = [["", *subject.attempts]]
    for level in attempts[0].grades:
        grades = [attempt.grades[level] for attempt in attempts]
        cells = [f"{g.killed} of {g.mutants}" if g.grounded_valid else "invalid" for g in grades]
        rows.append([level, *cells])
    return rows
