"""Inferring arguments' kinds, keys, attributes and constants from the code that uses them.

This is one pass over each function, in which every expression gives a `Usage`. It guesses freely,
since a wrong guess only costs a few executions.
"""

import ast
import sys
from types import ModuleType

from ...model.project import LoadedProject, tree_of
from ...model.usage import Usage
from .calls import CallReader
from .facts import ModuleFacts

_MAX_MODULES = 12
"""How many modules to analyse besides the one under test. Each takes hundredths of a second."""


class ProjectFacts:
    """The `ModuleFacts` of the module under test, and of the project's modules that it uses."""

    def __init__(self, project: LoadedProject, tree: ast.Module) -> None:
        self._project = project
        self._instances: dict[object, Usage] = {}
        self._modules: dict[str, ModuleFacts] = {}
        self.main = self._read(project.module, tree, is_main=True)

    def of(self, name: str) -> ModuleFacts | None:
        module = sys.modules.get(name)
        is_new = name not in self._modules and len(self._modules) <= _MAX_MODULES
        if module and is_new and self._project.has_module(name) and (tree := tree_of(module)):
            self._read(module, tree, is_main=False)
        return self._modules.get(name)

    def _read(self, module: ModuleType, tree: ast.Module, *, is_main: bool) -> ModuleFacts:
        neighbour = self.of if is_main else self._modules.get
        facts = ModuleFacts(tree, vars(module), self._instances, neighbour)
        self._modules[module.__name__] = facts
        for name, function in facts.functions.items():
            CallReader(facts, name.rpartition(".")[0]).read(name, function)
        return facts
