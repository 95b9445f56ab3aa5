"""Choosing the source and the mutants to run the tests against."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from suitesmith.check.findings import MutantRow
from suitesmith.check.running import Tests
from suitesmith.errors import InputError
from suitesmith.mutants import Catalogue, parse
from suitesmith.mutants.defaults import equivalent_mutants
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner.project import task_for
from suitesmith.runner.reach import first_line
from suitesmith.runner.secrets import Secrets
from suitesmith.score.accepted import Accepted
from suitesmith.score.choosing import WHOLE, Scope, choose
from suitesmith.score.sources import SourceSpec, list_source
from suitesmith.suites.syntax import Function, definitions


class Subjects(Struct, frozen=True, kw_only=True):
    """What to mutate. By default, all mutants of the source files that the tests exercise."""

    named: Sequence[SourceSpec] = ()
    catalogue: Catalogue = "default"
    scope: Scope = WHOLE
    omit: Sequence[str] = ()
    given: dict[str, list[Mutant]] | None = None
    """If set, use exactly these mutants, by path."""

    def candidates(self, tests: Tests, secrets: Secrets) -> list[str]:
        """The project's source files, without tests and private files."""
        found = {*self._named(tests), *(self.given or ())}
        with suppress(InputError):  # The project has nothing but tests.
            listing = list_source(tests.project, Path(tests.project.root), (), self.omit)
            found.update(path.as_posix() for path in listing.files)
        tested = {path.partition("::")[0] for path in tests.paths}
        return sorted(path for path in found - tested if not secrets.is_private(path))

    def mutants(
        self,
        tests: Tests,
        found: Iterable[str],
        candidates: Sequence[str],
        within: Sequence[Mapping[str, list[int]]] | None,
    ) -> dict[str, list[Mutant]]:
        """Choose the mutants, by path, of the `named` sources, or else of the files in `found`.

        `within`, a list of `SeenCase.functions`, limits them to the functions that those cases ran.
        """
        if self.given is not None:
            return self.given
        root = Path(tests.project.root)
        sources = self._named(tests) or {path: [SourceSpec(root / path)] for path in found}
        parts = {_task(tests, path): own for path, own in sources.items() if path in candidates}
        chosen = {}
        for task, own in parts.items():
            lines = None if within is None else _lines_of_functions(task, within)
            chosen[task.path] = choose(task, own, self.catalogue, self.scope, lines).to_judge
        return chosen

    def with_accepted(self, tests: Tests, table: Sequence[MutantRow]) -> list[MutantRow]:
        """Set `accepted` on each missed mutant that the project accepts, or that is equivalent."""
        entries, accepted = Accepted(tests.project, self.catalogue), set[tuple[str, str]]()
        for path in {row.path for row in table}:
            accepted.update((path, name) for name in entries.reasons(path))
            mutants = [row.mutant for row in table if row.path == path and row.is_run]
            same = equivalent_mutants(tests.text_of(path), mutants)
            accepted.update((path, name) for name in same)
        return [
            replace(row, accepted=not row.caught and (row.path, row.mutant.id) in accepted)
            for row in table
        ]

    def _named(self, tests: Tests) -> dict[str, list[SourceSpec]]:
        found = defaultdict(list)
        for source in self.named:
            for file in list_source(tests.project, source.path, tests.paths, self.omit).files:
                found[file.as_posix()].append(source)
        return found


def _task(tests: Tests, path: str) -> Task:
    return task_for(tests.project, Path(tests.project.root, path))


def _lines_of_functions(task: Task, within: Sequence[Mapping[str, list[int]]]) -> set[int]:
    starts = {line for functions in within for line in functions.get(task.path, ())}
    return {
        line
        for _, node in definitions(parse(task.source, task.path))
        if isinstance(node, Function) and first_line(node) in starts
        for line in range(first_line(node), (node.end_lineno or 0) + 1)
    }
