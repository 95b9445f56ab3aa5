"""A case's surroundings. Each kind, a *given*, has a module here and an entry in `Surroundings`.

The first call of every case holds its *settings*: which environment variables are set, which files
exist, what is patched. The search varies and shrinks settings like any other argument.
"""

import ast
import contextlib
import os
import tempfile
from collections.abc import Iterator
from typing import Any

from ...model.cases import Namespace, Operation, Parameter
from ...model.problems import cannot_build
from ..importing import ImportWatch
from ..observing import Observer
from ..script import CaseScript
from ..state import ExecutionState
from .attributes import Attributes
from .base import GivenContext
from .clock import Clock
from .environment import Environment
from .failures import Failures
from .files import Files
from .global_state import GlobalState
from .machine import machine_strings, shifted_hashes
from .patches import Patches
from .path_globals import PathGlobals
from .randomness import Randomness
from .settings import GlobalSettings
from .zone import Zone


class Surroundings:
    def __init__(self, context: GivenContext, watch: ImportWatch) -> None:
        """Install each given's hooks, which stay until the process ends."""
        self.context = context
        self.operation = Operation("given", "given({arguments})")
        self._machine_strings = machine_strings(context.project)
        self._settings = GlobalSettings(context, watch, self._machine_strings)
        self.patches = Patches(context)
        self._environment = Environment(context, watch.environment)
        tempfile.tempdir = context.folder + "-temporary"
        path_globals = PathGlobals(context)
        self._files = Files(context, self.patches, path_globals, watch.private)
        self._clock, self._zone = Clock(context, self.patches), Zone(context)
        self._globals = GlobalState(context)
        givens = [self._environment, path_globals, self._files, self._clock, self._zone]
        givens += [Randomness(context), Attributes(context), self.patches, Failures(context)]
        self._givens = {given.prefix: given for given in givens}
        self._observer = Observer(context.project)
        self._parameters: dict[str, Parameter] = {}

    def suggested_settings(self, code: list[ast.AST]) -> list[str]:
        return [name for each in self._givens.values() for name in each.suggested_settings(code)]

    def last_resort_settings(self, code: list[ast.AST]) -> list[str]:
        return [name for each in self._givens.values() for name in each.last_resort_settings(code)]

    def parameter(self, setting: str) -> Parameter:
        if setting not in self._parameters:
            prefix, _, detail = setting.partition(" ")
            parameter = Parameter(setting, self._givens[prefix].usage(detail), "keyword", False)
            self._parameters[setting] = parameter
            self.operation.parameters.append(parameter)
        return self._parameters[setting]

    def begin(self, namespace: Namespace, *, writing: bool = False) -> ExecutionState:
        """Make the state for a new execution. With `writing`, it collects the test's source."""
        context = self.context
        state = context.state = ExecutionState(namespace, self._observer, self._files.folder)
        if writing:
            state.script = CaseScript(context.folder, context.project, self._machine_strings)
            state.observer = Observer(context.project, state.script.expected)
        return state

    def set_up(self, settings: dict[str, Any]) -> None:
        self.context.state.settings = settings
        self._globals.begin()
        self._settings.set_up("", None)
        self.context.guard.active = False  # The hooks must ignore our own set-up.
        for prefix, given in self._givens.items():
            for setting, value in settings.items():
                if setting.partition(" ")[0] == prefix:
                    given.mark_used()
                    try:
                        given.set_up(setting.partition(" ")[2], value)
                    except Exception as error:  # Such as the 31st of June, or a name too long.
                        self.context.guard.stop(cannot_build(f"{prefix}: {type(error).__name__}"))
        self.context.guard.active = True

    def tear_down(self) -> None:
        context = self.context
        context.guard.active = False
        context.state.is_pure = not (context.used_givens or context.state.mocks)
        while context.undo:
            context.undo.pop()()
        try:
            for given in self._givens.values():
                if given in context.used_givens:
                    given.tear_down()
        finally:
            self._globals.tear_down()
            context.used_givens.clear()
        context.guard.active = True

    @contextlib.contextmanager
    def perturbed(self, *, clock: bool, zone: bool) -> Iterator[None]:
        """Simulate another day and machine if `clock`, and a time zone far from UTC if `zone`."""
        self._clock.perturb(clock)
        self._zone.perturb(zone)
        self._files.is_perturbed = clock
        with shifted_hashes(self.context.project) if clock else contextlib.nullcontext():
            yield
        self._files.is_perturbed = False
        self._clock.perturb(False)
        self._zone.perturb(False)

    @contextlib.contextmanager
    def as_at_import(self) -> Iterator[None]:
        """Restore the import-time folder and environment, to reload a mutant. Swallow errors."""
        guard = self.context.guard
        listeners, guard.listeners = guard.listeners, {}
        self.begin({})
        os.chdir(self.context.project.root)
        with self._environment.as_at_import(), guard:
            yield
        os.chdir(self.context.folder)
        guard.listeners = listeners
        self.context.used_givens.clear()
