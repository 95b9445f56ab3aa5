"""For `score --since`: the lines that a change edits, and those that lost a test."""

import difflib
import os
from collections.abc import Sequence
from functools import partial
from importlib.util import decode_source
from pathlib import Path

import msgspec

from suitesmith.errors import InputError
from suitesmith.git import GitError, git, git_answer
from suitesmith.guest.case_names import as_named_in, function_of
from suitesmith.progress import say
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.baseline import Trace
from suitesmith.runner.jobs import PROJECT_TIMEOUT, job_for, suite_run
from suitesmith.runner.project import holds_credentials
from suitesmith.score.weakened import Changes

_SHALLOW = "This clone is shallow. With actions/checkout, set `fetch-depth: 0`."


def fork_point(root: Path, revision: str) -> str:
    """Where the current branch left `revision`, so that others' later commits don't count."""
    try:
        return git(root, "merge-base", "--end-of-options", revision, "HEAD").decode().strip()
    except GitError as error:
        said = str(error) or "it shares no history with HEAD"
        shallow = git_answer(root, "rev-parse", "--is-shallow-repository") == "true"
        raise InputError(f"--since {revision}: {said}" + f"\n{_SHALLOW}" * shallow) from None


def lines_since(
    runner: Runner, tasks: Sequence[Task], arguments: Sequence[str], revision: str
) -> dict[str, set[int]]:
    """By file: its changed lines, and those run by a test that has since changed or gone."""
    assert tasks[0].project
    root = Path(tasks[0].project.root)
    commit = fork_point(root, revision)
    changes = _changes(root, commit)
    lines, kept = {}, {}
    for task in tasks:
        old = changes.before.get(task.path, task.source)
        kept[task.path] = _kept_lines(old, task.source)
        lines[task.path] = _all_lines(task.source) - set(kept[task.path].values())
    if changes.could_weaken({task.path for task in tasks}):
        traces = _traces_before(runner, tasks, arguments, changes)
        if traces is None:
            say(f"the tests have changed, and those of {revision} don't run, so every line counts")
            return {task.path: _all_lines(task.source) for task in tasks}
        for trace in traces:
            for path, moved in kept.items():
                hidden = trace.untraced or path in trace.read
                old_lines = moved if hidden else trace.lines.get(path, ())
                lines[path].update(moved[line] for line in old_lines if line in moved)
    return lines


def _changes(root: Path, commit: str) -> Changes:
    changed = git(root, "diff", "--name-only", "--no-renames", "--relative", "-z", commit, "--")
    untracked = git(root, "ls-files", "--others", "--exclude-standard", "-z", "*.py")
    before, after = {}, {}
    for path in filter(None, os.fsdecode(changed + untracked).split("\0")):
        old = _stored(root, path, commit)
        if (old is not None or path.endswith(".py")) and not holds_credentials(Path(path)):
            before[path] = old or ""  # Treat a new module or test file as empty before.
            after[path] = _text((root / path).read_bytes()) or "" if (root / path).is_file() else ""
    return Changes(before, after)


def _traces_before(
    runner: Runner, tasks: Sequence[Task], arguments: Sequence[str], changes: Changes
) -> list[Trace] | None:
    """What the tests that have changed or gone used to run. None if that can't be found out."""
    ask = partial(runner.ask, tasks[0].project)
    job = job_for(tasks[0], list(arguments), PROJECT_TIMEOUT)
    job["sources"] = {task.path: task.source for task in tasks}
    present = next(iter(ask(job | {"kind": "list"}).all("names")), ())
    reply = ask(job | {"kind": "trace", "files": changes.before})
    run, traces = suite_run(reply), msgspec.convert(reply.all("trace"), list[Trace])
    if run.ending != "finished" or run.error:
        return None
    kept = set(as_named_in(run.names, present))
    return [
        trace
        for name, trace in zip(run.names, traces[1:], strict=True)
        if name not in kept or changes.touches(function_of(name))
    ]


def _stored(root: Path, path: str, commit: str) -> str | None:
    try:
        return _text(git(root, "cat-file", "blob", f"{commit}:./{path}"))
    except GitError:
        return None


def _text(content: bytes) -> str | None:
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeError):
        return None


def _all_lines(source: str) -> set[int]:
    return set(range(1, source.count("\n") + 2))


def _kept_lines(old: str, new: str) -> dict[int, int]:
    """Where each unchanged line of `old` is in `new`."""
    if old == new:
        return {line: line for line in _all_lines(new)}
    blocks = difflib.SequenceMatcher(None, old.split("\n"), new.split("\n")).get_matching_blocks()
    return {a + step + 1: b + step + 1 for a, b, size in blocks for step in range(size)}
