"""Mutants that a team has accepted, in a file that it commits.

An entry names the statement and the change, not the place. So it outlives moved lines and
reformatting, and lapses when the statement changes.
"""

import ast
import copy
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from suitesmith.cache import content_key
from suitesmith.mutants import Catalogue, parse
from suitesmith.mutants.text import Text
from suitesmith.records.jsonl import read_rows, write_rows
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Project, Task
from suitesmith.runner.project import task_for
from suitesmith.runner.secrets import find_secrets
from suitesmith.sandbox import Sandbox
from suitesmith.score.choosing import Definition, all_mutants, no_such_mutant
from suitesmith.score.sources import split_id

ACCEPTED_FILE = "suitesmith-accepted.jsonl"

_LAYOUT = re.compile(r"""[\s'"(),\\]""")
"""What a formatter may add or change."""
_BLOCKS = ("body", "orelse", "handlers", "finalbody", "cases")


class Entry(Struct, frozen=True, order=True):
    path: str
    within: str
    """The function or class."""
    key: str
    change: str = ""
    """For readers only."""
    reason: str = ""


def read_accepted(root: str) -> list[Entry]:
    file = Path(root, ACCEPTED_FILE)
    return list(read_rows(file, Entry)) if file.exists() else []


def reasons(entries: Sequence[Entry], task: Task, every: Sequence[Mutant]) -> dict[str, str]:
    """By id, why each accepted one among `every` mutant of the file was accepted."""
    by_key = {entry.key: entry.reason for entry in entries if entry.path == task.path}
    found = _identities(task, every) if by_key else {}
    return {name: by_key[key] for name, (_, key) in found.items() if key in by_key}


def accept(
    project: Project, ids: Iterable[str], reason: str, catalogue: Catalogue, sandbox: Sandbox
) -> int:
    """Record the mutants with these ids, all or none. Returns how many they are."""
    by_path: defaultdict[str, set[str]] = defaultdict(set)
    for name in ids:
        path, mutant_id = split_id(name)
        by_path[path].add(mutant_id)
    entries = {(entry.path, entry.key): entry for entry in read_accepted(project.root)}
    secrets = find_secrets(project, sandbox)
    for path, wanted in by_path.items():
        task = task_for(project, Path(project.root, path))
        every = all_mutants(task, catalogue)
        identities = _identities(task, every)
        if unknown := wanted - identities.keys():
            raise no_such_mutant(f"{path}:{min(unknown)}")
        for mutant in (mutant for mutant in every if mutant.id in wanted):
            within, key = identities[mutant.id]
            texts = task.source[mutant.start : mutant.end], mutant.replacement
            change = " -> ".join(" ".join(text.split())[:60] for text in texts)
            shown = ("", "") if secrets.is_private(path) else (within, change)
            entries[path, key] = Entry(path, shown[0], key, shown[1], reason)
    if by_path:
        write_rows(Path(project.root, ACCEPTED_FILE), sorted(entries.values()))
    return sum(map(len, by_path.values()))


def _identities(task: Task, every: Sequence[Mutant]) -> dict[str, tuple[str, str]]:
    """By id, the definition that holds each mutant, and its key."""
    statements = sorted(_statements(parse(task.source), Text(task.source)))
    seen: Counter[object] = Counter()
    found = {}
    for mutant in every:
        place = max(bisect_right(statements, mutant.start, key=lambda s: s[0]) - 1, 0)
        _, within, statement = statements[place]
        texts = task.source[mutant.start : mutant.end], mutant.replacement
        identity = within, statement, mutant.category, *(_LAYOUT.sub("", t) for t in texts)
        seen[identity] += 1
        found[mutant.id] = within, content_key(identity, seen[identity])[:16]
    return found


def _statements(tree: ast.Module, text: Text) -> Iterator[tuple[int, str, str]]:
    """Where each statement starts, what holds it, and its own part without layout or blocks."""
    waiting: list[tuple[str, ast.AST]] = [("", node) for node in tree.body]
    while waiting:
        within, node = waiting.pop()
        if isinstance(node, Definition):
            within = f"{within}.{node.name}".lstrip(".")
        blocks = {name: getattr(node, name) for name in _BLOCKS if hasattr(node, name)}
        header = copy.copy(node)
        vars(header).update({name: [] for name in blocks})
        yield _start(node, text), within, _words(header)
        waiting += [(within, child) for block in blocks.values() for child in block]


def _start(node: ast.AST, text: Text) -> int:
    if isinstance(node, ast.match_case):
        return text.line_start(node.pattern.lineno)
    assert isinstance(node, ast.stmt | ast.ExceptHandler)
    start = text.start(node)
    shares_line = text.source[text.line_start(node.lineno) : start].strip()
    return start if shares_line else text.lines_of(node)[0]  # type: ignore[arg-type]


def _words(node: ast.AST) -> str:
    """Unlike `ast.dump`, this reads the same on every version of Python."""
    words = []
    for part in ast.walk(node):
        words.append(type(part).__name__)
        if isinstance(part, ast.Constant):
            words.append(ascii(part.value))
        else:
            words += [value for _, value in ast.iter_fields(part) if isinstance(value, str)]
    return " ".join(words)
