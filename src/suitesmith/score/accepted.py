"""Mutants that a team has accepted as not worth catching, listed in a file that it commits.

An entry describes a statement and a change to it, not a line number. So it follows its statement
through moves, renames and reformatting, and goes stale when the statement changes.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, partial
from pathlib import Path

from msgspec import Struct

from suitesmith.mutants import Catalogue
from suitesmith.records.jsonl import read_rows, write_rows
from suitesmith.records.task import Project
from suitesmith.runner.project import task_for
from suitesmith.runner.secrets import find_secrets
from suitesmith.sandbox import Sandbox
from suitesmith.score.anchors import Anchor, anchor_of, find_statement
from suitesmith.score.changes import Changes, Modules, files_of, modules_of
from suitesmith.score.choosing import no_such_mutant, placed_mutants
from suitesmith.score.legacy_keys import legacy_keys
from suitesmith.score.sources import split_id
from suitesmith.score.statements import MutantPlace, ParsedModule

ACCEPTED_FILE = "suitesmith-accepted.jsonl"


class Entry(Struct, frozen=True, omit_defaults=True):
    path: str
    within: str
    """The function or class that holds the statement."""
    key: str
    """The mutant's `MutantPlace.label`. In an entry with no anchor, a key from `legacy_keys`."""
    change: str = ""
    """The change as `old -> new`, for people who read the file. Never used for matching."""
    reason: str = ""
    anchor: Anchor | None = None


class Accepted:
    """The accepted entries, each matched to its statement in the current code."""

    def __init__(
        self, project: Project, catalogue: Catalogue, changes: Changes | None = None
    ) -> None:
        """With `changes`, an entry that has no anchor is looked up in the base revision first."""
        self._project, self._changes = project, changes
        self._mutants = cache(partial(placed_mutants, catalogue=catalogue))
        file = Path(project.root, ACCEPTED_FILE)
        self._entries = list(read_rows(file, Entry)) if file.exists() else []
        self._legacy_keys: dict[ParsedModule, dict[str, MutantPlace]] = {}

    def reasons(self, path: str) -> dict[str, str]:
        """Map the id of each accepted mutant in this file to the reason for accepting it."""
        entries = self._by_place
        if not any(place.statement.path == path for place in entries):
            return {}
        places = self._mutants(self._modules[path]).items()
        return {mutant.id: entries[place].reason for mutant, place in places if place in entries}

    def stale(self, paths: Iterable[str]) -> list[Entry]:
        """List the entries whose statement is gone, for the files in `paths` and deleted files."""
        scored = set(paths)
        return [
            entry
            for entry, place in self._located
            if place is None and (entry.path in scored or entry.path not in self._modules)
        ]

    def add(self, ids: Iterable[str], reason: str, sandbox: Sandbox) -> int:
        """Accept the mutants with these ids, and return their count. An unknown id saves nothing.

        The anchors of the other entries are refreshed, so that they keep matching as code changes.
        """
        by_path: defaultdict[str, set[str]] = defaultdict(set)
        for name in ids:
            path, mutant_id = split_id(name)
            by_path[path].add(mutant_id)
        entries = {place: (entry.change, entry.reason) for place, entry in self._by_place.items()}
        for path, wanted in by_path.items():
            task = task_for(self._project, Path(self._project.root, path))
            places = self._mutants(self._modules.setdefault(path, ParsedModule(path, task.source)))
            if unknown := wanted - {mutant.id for mutant in places}:
                raise no_such_mutant(f"{path}:{min(unknown)}")
            for mutant in (mutant for mutant in places if mutant.id in wanted):
                texts = task.source[mutant.start : mutant.end], mutant.replacement
                change = " -> ".join(" ".join(text.split())[:60] for text in texts)
                entries[places[mutant]] = change, reason
        is_private = find_secrets(self._project, sandbox).is_private
        rows = [
            _entry(place, *texts, private=is_private(place.statement.path))
            for place, texts in entries.items()
        ]
        rows += [entry for entry, place in self._located if place is None]
        if rows:
            rows.sort(key=lambda row: (row.path, row.within, row.change, repr(row)))
            write_rows(Path(self._project.root, ACCEPTED_FILE), rows)
        return sum(map(len, by_path.values()))

    @cached_property
    def _modules(self) -> Modules:
        if self._changes:
            return self._changes.head
        return modules_of(Path(self._project.root), files_of(self._project))

    @cached_property
    def _located(self) -> list[tuple[Entry, MutantPlace | None]]:
        return [(entry, self._place_of(entry)) for entry in self._entries]

    @cached_property
    def _by_place(self) -> dict[MutantPlace, Entry]:
        return {place: entry for entry, place in self._located if place}

    def _place_of(self, entry: Entry) -> MutantPlace | None:
        if entry.anchor:
            statement = find_statement(entry.anchor, entry.path, entry.within, self._modules)
            return MutantPlace(statement, entry.key) if statement else None
        if self._changes and (old := self._by_legacy_key(self._changes.base, entry)):
            statement = self._changes.at_head(old.statement)
            return MutantPlace(statement, old.label) if statement else None
        return self._by_legacy_key(self._modules, entry)

    def _by_legacy_key(self, modules: Modules, entry: Entry) -> MutantPlace | None:
        if not (module := modules.get(entry.path)) or not module.statements:
            return None
        if module not in self._legacy_keys:
            places = self._mutants(module)
            keys = legacy_keys(module.source, [*places])
            self._legacy_keys[module] = {keys[mutant.id]: place for mutant, place in places.items()}
        return self._legacy_keys[module].get(entry.key)


def _entry(place: MutantPlace, change: str, reason: str, *, private: bool) -> Entry:
    statement = place.statement
    anchor = anchor_of(statement, private=private)
    within, change = ("", "") if private else (statement.scope, change)
    return Entry(statement.path, within, place.label, change, reason, anchor)
