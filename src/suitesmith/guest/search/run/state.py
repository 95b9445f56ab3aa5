"""The state of one execution of a case: its settings, its results, and the settings it requests."""

import pathlib
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from ..model.cases import Builder, Namespace, Operation
from .observing import Observer
from .script import CaseScript

RUN, RESULT, RAISES, MESSAGE, STDOUT, STDERR, WARNS = "@", "=", "!", "?", ">", "2>", "~"
"""The targets in an `Outcome` key: how a step is run (awaited, say), its result, its exception, the
exception's message, its standard output, its standard error, and its warning."""
CAUGHT = "caught.value"
"""The expression by which a test refers to the exception that was raised."""
Key = tuple[int, str, str]
Outcome = dict[Key, Any]
"""Everything that a test could check. A key is `(position in the case, target, view)`.

The target is one of the constants above, or the name of an argument that changed. For the
surroundings, it is an expression. For example, `(1, RESULT, "len({})")` is the length of what the
opener returned.
"""

Urgency = Literal["needed", "stabilising", "optional"]
ANY_VALUE = object()
"""The `value` of a `SettingRequest` for which any value will do."""


class SettingRequest(NamedTuple):
    """A setting that the code needed or tried to read, such as a variable, a file or the clock."""

    setting: str
    urgency: Urgency
    """`needed` if the execution was stopped without it, `stabilising` if the result may vary
    without it, and `optional` if it may only lead down another branch."""
    key: str | None = None
    """For a setting that is a dict, the key to add, such as a file's path."""
    value: Any = ANY_VALUE


class ExecutionState(Builder):
    def __init__(self, namespace: Namespace, observer: Observer, folder: Callable[[], str]) -> None:
        super().__init__(namespace)
        self.observer = observer
        """Turns values into views: source code when writing a test, and otherwise snapshots."""
        self.script: CaseScript | None = None
        """The test being written. It is None except in `Executor.write`."""
        self.settings: dict[str, Any] = {}
        self.used: set[str] = set()
        """The settings that the code used. The others are dropped from the case."""
        self.requests: list[SettingRequest] = []
        self.outcome: Outcome = {}
        self.optional: set[Key] = set()
        """The checks to assert only if they kill a mutant that no other check kills."""
        self.changed_globals: set[str] = set()
        self.chainable: list[Operation] = []
        """The steps that returned a related instance, on which further steps could act."""
        self.accidental_error: BaseException | None = None
        """An exception that the code did not raise on purpose, which means the input was bad."""
        self.injected: BaseException | None = None
        """The exception that the test raises on purpose, from a patch or in a `with` block."""
        self.raised_elsewhere = False
        """Whether the run ended in an exception from another module that this one did not catch."""
        self.last_result: Any = None
        """Keeps the last result alive until tear-down, so that a file it holds open is detected."""
        self.leaves_file_open = False
        self.is_pure = True
        self.reads_clock = False
        self._folder = folder

    def tmp_path(self) -> pathlib.Path:
        return pathlib.Path(self._folder())

    def observe(self, at: int, target: str, value: Any, *, optional: bool = False) -> None:
        for view, data in self.observer.views(value, consume=target == RESULT).items():
            self.outcome[at, target, view] = data
            if optional:
                self.optional.add((at, target, view))
