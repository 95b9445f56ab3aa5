"""Reading the recorder's events. The code under test could forge them, so all are validated."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from suitesmith.grade.repair.outline import Outline, OutlineStep
from suitesmith.grade.repair.tables import CaseTable
from suitesmith.guest.values.expectation import MAX_LENGTH, Expectation
from suitesmith.records.run import SuiteRun

_Index = Annotated[int, Meta(ge=0)]
_Text = Annotated[str, Meta(max_length=MAX_LENGTH)]
_Import = Annotated[str, Meta(pattern=r"^(from \w+(\.\w+)* import \w+|import \w+(\.\w+)*)\Z")]
_View = Literal["{}", "list({})", "list(itertools.islice({}, 10))", "{}.group()", "{}.tolist()"]
_VALUE_NODES = (
    *(ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.UnaryOp, ast.USub, ast.Load),
    *(ast.Name, ast.Attribute, ast.Call, ast.keyword),
)
_CALLABLE = re.compile(
    r"(\w+\.)*(_?[A-Z]\w*|approx|bytearray|complex|date|datetime|deque|float|frozenset|range|set"
    r"|time|timedelta|timezone|type)"
)


def _check_value(text: str) -> None:
    """Raise ValueError unless `text` is one line of literals, names and constructor calls."""
    try:
        tree = ast.parse(f"[{text}\n]", mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError("not an expression") from None
    if not isinstance(tree, ast.List) or len(tree.elts) != 1 or not text.isprintable():
        raise ValueError("not one value")
    if tree.elts[0].end_col_offset != len(text.encode()) + 1:
        raise ValueError("something follows the value")
    for node in ast.walk(tree):
        name = getattr(node, "id", "") or getattr(node, "attr", "")
        if not isinstance(node, _VALUE_NODES) or name.startswith("__"):
            raise ValueError("not a plain value")
        if isinstance(node, ast.Call) and not _CALLABLE.fullmatch(ast.unparse(node.func)):
            raise ValueError("not a constructor")


class RecordedValue(Struct, frozen=True):
    text: _Text
    imports: tuple[_Import, ...]
    view: _View
    operator: Literal["==", "is"]
    number: _Text | None
    """The bare number, without `approx`, if the value is a finite number."""

    def __post_init__(self) -> None:
        _check_value(self.text)
        _check_value(self.number or "0")

    @property
    def expectation(self) -> Expectation:
        return Expectation(self.text, self.imports, self.view, self.operator)


class Error(Struct, frozen=True):
    """An exception that the code under test raised on purpose, with the imports that name it."""

    name: Annotated[str, Meta(pattern=r"^\w+(\.\w+)*\Z")]
    imports: tuple[_Import, ...]
    message: _Text | None


class Event(Struct, frozen=True):
    event: Literal["began", "saw", "peeked"]
    case: str = ""
    step: _Index | None = None
    rows: tuple[tuple[_Index, _Index], ...] = ()
    """The (table, row) indexes of the loops and parameters that the step ran with."""
    value: RecordedValue | None = None
    """The actual value of the tested expression, if the assertion failed."""
    of_core: bool = False
    """Whether `value` is that of `f(x)`, because the test's `f(x)[0]` or the like raised."""
    whole: RecordedValue | None = None
    """The whole result, if a partial assert such as `assert "x" in result` passed."""
    error: Error | None = None
    """What the code under test raised."""
    lazily: bool = False
    """Whether `error` was raised by iterating over the result, rather than by the call."""
    problem: str | None = None
    """Why a failure cannot be mended."""
    crashed: bool = False
    """Whether the problem is that the code under test raised by accident."""

    @property
    def passed(self) -> bool:
        return self.value is None and self.error is None and self.problem is None


@dataclass
class Observations:
    seen: dict[OutlineStep, list[Event]] = field(default_factory=lambda: defaultdict(list))
    peeks: list[Event] = field(default_factory=list)
    """The events of tests that read the source or bytecode under test."""
    last: Event | None = None
    """The last "began" event, which shows where a run hung or crashed."""

    @property
    def failing(self) -> dict[OutlineStep, list[Event]]:
        return {step: seen for step, seen in self.seen.items() if not all(e.passed for e in seen)}


def read_observations(run: SuiteRun, outline: Outline) -> Observations:
    found = Observations()
    for raw in run.events:
        event = _read(raw)
        if event is None or not _fits(event, outline):
            continue
        if event.event == "began":
            found.last = event
        elif event.event == "peeked":
            found.peeks.append(event)
        elif event.step is not None:
            found.seen[outline.steps[event.step]].append(event)
    return found


def rows_of(event: Event, outline: Outline) -> dict[CaseTable, int]:
    return {outline.tables[table]: row for table, row in event.rows}


def _read(raw: object) -> Event | None:
    """Validate an event. An invalid value in it is dropped, or turned into a `problem`."""
    if not isinstance(raw, dict):
        return None
    refused = {"value": None, "error": None, "problem": "the value cannot be written plainly"}
    for attempt in (raw, raw | {"whole": None}, raw | refused):
        try:
            return msgspec.convert(attempt, Event)
        except (msgspec.ValidationError, UnicodeError):
            continue
    return None


def _fits(event: Event, outline: Outline) -> bool:
    tables = outline.tables
    return (event.step or 0) < len(outline.steps) and all(
        table < len(tables) and row < len(tables[table].rows.elts) for table, row in event.rows
    )
