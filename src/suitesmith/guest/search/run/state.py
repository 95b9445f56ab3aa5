"""The state of one execution of a case: its settings, its results, and the settings it lacked."""

import pathlib
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from ..model.cases import Builder, Namespace, Operation
from .observing import Observer
from .script import CaseScript

RUN, RESULT, RAISES, MESSAGE, STDOUT, STDERR, WARNS = "@", "=", "!", "?", ">", "2>", "~"
CAUGHT = "caught.value"
"""The exception that was raised, as the test reaches it."""
Key = tuple[int, str, str]
Outcome = dict[Key, Any]
"""All that a case showed. A key is the position in the case, what was looked at and the view of it.

What was looked at is one of the marks above or the name of an argument that changed. For the
surroundings, it is an expression."""

Urgency = Literal["needed", "stabilising", "optional"]
ANY_VALUE = object()
"""In a request for a setting: any value will do."""


class SettingRequest(NamedTuple):
    """A setting that the code needed or tried to read, such as a variable, a file or the clock."""

    setting: str
    urgency: Urgency
    """`needed` if the execution was stopped without it, `stabilising` if the result may vary
    without it, and `optional` if it may only lead down another branch."""
    key: str | None = None
    """The entry that is wanted, where the setting is a dict."""
    value: Any = ANY_VALUE


class ExecutionState(Builder):
    def __init__(self, namespace: Namespace, observer: Observer, folder: Callable[[], str]) -> None:
        super().__init__(namespace)
        self.observer = observer
        """It gives text while a test is being written, and otherwise snapshots."""
        self.script: CaseScript | None = None
        """Where the test goes, in the one execution that writes it."""
        self.settings: dict[str, Any] = {}
        self.used: set[str] = set()
        """The settings that the code used. The others are dropped from the case."""
        self.requests: list[SettingRequest] = []
        self.outcome: Outcome = {}
        self.optional: set[Key] = set()
        """Checks that a test makes only if a mutant shows nowhere else."""
        self.changed_globals: set[str] = set()
        self.chainable: list[Operation] = []
        """The steps that returned another object for further steps to act on."""
        self.accidental_error: BaseException | None = None
        self.injected: BaseException | None = None
        """The exception that the case itself raised, from a patch or in a `with` block."""
        self.raised_elsewhere = False
        """Whether it ended in an exception that another module raised and this one let through."""
        self.last_result: Any = None
        """Held until the execution ends, so that a file which it keeps open is still open then."""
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
