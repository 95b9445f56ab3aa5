"""`check --fix`: adding missing imports, and filling each blank (`== ...`) by running the test.

Edits are made to the text as it is stored, line ends included, so no other byte changes.
"""

import ast
import builtins
import io
import tokenize
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from suitesmith.check.pairing import namesakes
from suitesmith.check.running import Tests
from suitesmith.check.subjects import Subjects
from suitesmith.errors import InputError
from suitesmith.grade.repair.imports import usual_import
from suitesmith.grade.repair.observations import RecordedValue
from suitesmith.guest.plugins.blanks import RECORD
from suitesmith.mutants import parse
from suitesmith.mutants.text import Text
from suitesmith.records.files import atomic_write
from suitesmith.runner import Runner
from suitesmith.runner.project import project_files, task_for
from suitesmith.runner.pytest_settings import pytest_settings
from suitesmith.runner.secrets import Secrets, find_secrets
from suitesmith.suites.flakiness import Variation, variations
from suitesmith.suites.interface import Interface, read_interface
from suitesmith.suites.script import Script
from suitesmith.suites.syntax import bound_name, is_docstring, statements, unbound_names, walk

_BLANKS = "suitesmith.guest.plugins.blanks"
_TextEdit = tuple[int, int, str]


class Fixed(NamedTuple):
    text: str
    notes: list[str]
    """Messages for the user: each fix made, and each blank left unfilled."""


class _Blank(NamedTuple):
    node: ast.Compare
    value: RecordedValue | str
    """The recorded value, or the reason why there is none."""
    cases: set[str]


class _BlankEvent(Struct, frozen=True):
    """One event from the plugin: the value that a case gave for the blank with this index."""

    blank: int
    case: str
    value: RecordedValue | None = None
    problem: str = ""


def fix_files(runner: Runner, tests: Tests, subjects: Subjects) -> list[str]:
    """Fix the test files on disk, and return messages that describe the fixes."""
    root, secrets = Path(tests.project.root), find_secrets(tests.project, runner.sandbox)
    settings, sources = pytest_settings(root), subjects.candidates(tests, secrets)
    places = [Path(path.partition("::")[0]) for path in tests.paths or settings.testpaths or ["."]]
    return [
        note
        for path in project_files(tests.project)
        if path.suffix == ".py" and (root / path).is_file()
        if path in places or (settings.is_test_file(path) and any(map(path.is_relative_to, places)))
        for note in _fix_file(runner, tests, path.as_posix(), sources, secrets)
    ]


def _fix_file(
    runner: Runner, tests: Tests, path: str, sources: Sequence[str], secrets: Secrets
) -> list[str]:
    file = Path(tests.project.root, path)
    try:
        parse(tests.text_of(path), path)
    except InputError:  # Running the tests will report the syntax error.
        return []
    stored = file.read_bytes()
    encoding = tokenize.detect_encoding(io.BytesIO(stored).readline)[0]
    text, notes = fix_text(runner, tests, path, stored.decode(encoding), sources, secrets)
    if (content := text.encode(encoding, "backslashreplace")) != stored:
        if file.read_bytes() != stored:
            raise InputError(f"{path} has changed meanwhile, and is left as it is")
        with atomic_write(file) as out:
            out.write(content)
    return notes


def fix_text(
    runner: Runner, tests: Tests, path: str, text: str, sources: Sequence[str], secrets: Secrets
) -> Fixed:
    """Fix `text`, the test file at `path`: import names from `sources`, and fill each `== ...`."""
    imports = _missing_imports(tests, path, text, sources)
    text = _edited(text, _import_edits(text, imports))
    notes = [f"added `{statement}`" for statement in imports]
    found = _values(runner, tests, path, text, sources, secrets)
    if any(isinstance(blank.value, RecordedValue) for blank in found):
        # Look for hazards after filling, since an unfilled `== ...` ends its test early.
        filled = replace(tests, unsaved=tests.unsaved | {path: _filled(text, found)})
        for case, hazard in filled.hazards(runner, path).items():
            found = [b._replace(value=hazard.reason) if case in b.cases else b for b in found]
    positions = Text(text)
    for node, value, _ in found:
        left = text[positions.start(node.left) : positions.end(node.left)]
        if isinstance(value, RecordedValue):
            notes.append(f"filled `{left}` with `{value.text}`")
        else:
            notes.append(f"left `{left} == ...`: {value}")
    return Fixed(_filled(text, found), notes)


def _filled(text: str, blanks: Iterable[_Blank]) -> str:
    positions = Text(text)
    fillings = [
        _filling(b.node, b.value, positions) for b in blanks if isinstance(b.value, RecordedValue)
    ]
    imports = sorted({statement for _, needed in fillings for statement in needed})
    return _edited(text, [*(edit for edit, _ in fillings), *_import_edits(text, imports)])


def _missing_imports(tests: Tests, path: str, text: str, sources: Sequence[str]) -> list[str]:
    """The imports that the test file lacks.

    A name comes from `cart.py` for `test_cart.py`, or else from the only source that defines it.
    """
    try:
        script = Script(text)
    except SyntaxError:  # The syntax is newer than our Python's.
        return []
    if any(isinstance(n, ast.alias) and n.name == "*" for n in walk(script.tree)):
        return []
    names = {n for n in unbound_names(text) if not (hasattr(builtins, n) or n.startswith("__"))}
    if not names:
        return []
    root, interfaces = Path(tests.project.root), dict[str, Interface]()
    for source in sources:
        with suppress(InputError):
            if any(name in tests.text_of(source) or name in source for name in names):
                interfaces[source] = read_interface(task_for(tests.project, root / source))
    near = [interfaces[source] for source in namesakes(path, interfaces)]
    found = (_import_of(name, script, near, [*interfaces.values()]) for name in sorted(names))
    return _merge_imports(filter(None, found))


def _import_of(
    name: str, script: Script, near: list[Interface], rest: list[Interface]
) -> str | None:
    """Find an unambiguous import of `name`, trying the modules `near` the test file first."""
    for interfaces in near, rest:
        homes = {f"from {i.module} import {name}" for i in interfaces if name in i.defined}
        for package, _, last in (i.module.rpartition(".") for i in interfaces):
            if last == name and script.attributes[name] and not homes:
                homes.add(f"from {package} import {name}" if package else f"import {name}")
        if len(homes) == 1:
            return homes.pop()
        if homes:
            return None
        if statement := usual_import(name, script, near[0].imported if near else {}):
            return statement
    return None


def _merge_imports(imports: Iterable[str]) -> list[str]:
    plain: list[str] = []
    by_module: defaultdict[str, list[str]] = defaultdict(list)
    for statement in imports:
        start, _, name = statement.rpartition(" import ")
        if start:
            by_module[start].append(name)
        else:
            plain.append(statement)
    return [*plain, *(f"{start} import {', '.join(names)}" for start, names in by_module.items())]


def _import_edits(text: str, imports: Sequence[str]) -> list[_TextEdit]:
    """The edit that adds any new `imports` after the imports at the top of the file."""
    body, positions = parse(text).body, Text(text)
    kinds = ast.Import | ast.ImportFrom
    head = list(takewhile(lambda node: isinstance(node, kinds) or is_docstring(node), body))
    bound = {bound_name(alias) for node in head if isinstance(node, kinds) for alias in node.names}
    if not (new := [each for each in imports if each.rpartition(" ")[2] not in bound]):
        return []
    end = "\r\n" if "\r\n" in text else "\n"
    if head:
        at = positions.lines_of(head[-1])[1]
        gap = end if is_docstring(head[-1]) else ""
        return [(at, at, gap + end.join(new) + end)]
    line = positions.line_at(positions.lines_of(body[0])[0])
    # Go above the first statement's comments, but not above a shebang or an encoding declaration.
    while line > 3 and text.startswith("#", positions.line_start(line - 1)):
        line -= 1
    at = positions.line_start(line)
    return [(at, at, end.join(new) + end * 3)]


def _blanks(node: ast.AST) -> Iterator[ast.Compare]:
    """Yield each `x == ...` that is an assert's whole condition, or is joined to it by `and`."""
    match node:
        case ast.Assert(condition):
            yield from _blanks(condition)
        case ast.BoolOp(ast.And(), parts):
            yield from (blank for part in parts for blank in _blanks(part))
        case ast.Compare(_, [ast.Eq()], [ast.Constant(value)]) if value is ...:
            yield node


def _values(
    runner: Runner,
    tests: Tests,
    path: str,
    text: str,
    sources: Sequence[str],
    secrets: Secrets,
) -> list[_Blank]:
    """Run the tests several times and record each blank's value, which must be the same in all."""
    blanks = [blank for node in statements(parse(text).body) for blank in _blanks(node)]
    blanks.sort(key=lambda node: (node.lineno, node.col_offset))
    if not blanks:
        return []
    at = Text(text)
    calls = [
        (at.start(b), at.end(b), f"{RECORD}({n}, ({text[at.start(b.left) : at.end(b.left)]}))")
        for n, b in enumerate(blanks)
    ]
    recording = replace(tests, paths=[path], unsaved=tests.unsaved | {path: _edited(text, calls)})
    seen: defaultdict[int, list[_BlankEvent]] = defaultdict(list)
    for varied in Variation(), *variations(text + "\n".join(map(tests.text_of, sources))):
        options = {"hash_seed": varied.hash_seed, "order": varied.order, "payload": varied.payload}
        run = recording.run(runner, plugin=_BLANKS, timeout=3 * tests.seconds, **options)
        if run.ending != "finished":
            return [_Blank(node, "a test hangs or ends the process", set()) for node in blanks]
        for event in run.events:
            with suppress(msgspec.ValidationError):
                found = msgspec.convert(event, _BlankEvent)
                seen[found.blank].append(found)
    return [
        _Blank(node, value, {record.case for record in seen[number]})
        for number, node in enumerate(blanks)
        if (value := _value(seen[number], secrets)) is not None
    ]


def _value(records: list[_BlankEvent], secrets: Secrets) -> RecordedValue | str | None:
    """The value to fill in, or why there is none; None to leave the `...` without comment."""
    if not records:
        return "no test gets this far"
    values = {record.value for record in records}
    if problem := next((record.problem for record in records if record.problem), None):
        return problem
    if len(values) > 1:
        return "its value differs between cases or runs"
    value = values.pop()
    if value is None or value.text in ("...", "Ellipsis"):  # The value really is `Ellipsis`.
        return None
    origins = secrets.origins(value.text)
    return f"its value holds a secret from {origins[0]}" if origins else value


def _filling(blank: ast.Compare, value: RecordedValue, at: Text) -> tuple[_TextEdit, Sequence[str]]:
    """The edit and imports that fill a blank. A generator or NaN needs a whole new comparison."""
    left = at.source[at.start(blank.left) : at.end(blank.left)]
    condition, imports = value.expectation.check(left)
    if not condition.startswith(f"{left} {value.operator} "):
        return (at.start(blank), at.end(blank), condition), imports
    start, end = at.start(blank.comparators[0]), at.end(blank.comparators[0])
    if value.operator == "is" and at.source.endswith(" == ", 0, start):
        return (start - len("== "), end, f"is {value.text}"), imports
    return (start, end, value.text), imports


def _edited(text: str, edits: Iterable[_TextEdit]) -> str:
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text
