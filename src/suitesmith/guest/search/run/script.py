"""Collecting the source of one test: its imports, decorators, set-up, arguments and checks."""

import contextlib
import pathlib
import sys
from typing import Any

from ...values.expectation import Expectation
from ...values.forms.base import Unwritable
from ...values.writing import exception_name, expect
from ..generators import kind_of
from ..model.cases import Namespace, imported
from ..model.project import LoadedProject


class CaseScript:
    def __init__(self, folder: str, project: LoadedProject, machine_strings: list[str]) -> None:
        """No expected value may contain any of `machine_strings`, such as a local path."""
        self._project = project
        self.imports: set[str] = set()
        self.helpers: set[str] = set()
        self.decorators: list[str] = []
        self.setup: list[str] = []
        self.checks: list[str] = []
        """The statements that follow the last call."""
        self.arguments: list[list[tuple[str, bool, str]]] = []
        """For each call: each argument's name, whether it is a keyword, and its text."""
        self.tags: list[str] = []
        """Phrases about the surroundings for the test's name, such as "without the file"."""
        self._folder, self._machine_strings = pathlib.Path(folder), machine_strings

    def source(self, value: Any) -> str:
        return kind_of(value).write(value, self)

    def expected(self, value: Any) -> Expectation | None:
        with contextlib.suppress(Unwritable):
            found = expect(value, self._names())
            is_private = any(map(self._project.is_private_import, found.imports))
            return found if self.is_portable(found.text) and not is_private else None
        return None

    def exception(self, error: BaseException) -> str:
        found = exception_name(error, self._names())
        self.imports.update(found.imports)
        return found.text

    def is_portable(self, text: str) -> bool:
        return not any(fact in text for fact in (*self._machine_strings, str(self._folder.parent)))

    def module(self, name: str) -> str:
        """Import the module `name` in the test, and return the expression that refers to it."""
        package, _, last = name.rpartition(".")
        if package and getattr(sys.modules.get(package), last, None) is not sys.modules[name]:
            self.imports.add("import sys")  # A package attribute shadows the submodule.
            return f"sys.modules[{name!r}]"
        is_free = package and last not in vars(sys.modules[name])
        self.imports.add(f"from {package} import {last}" if is_free else f"import {name}")
        return last if is_free else name

    def set_attribute(self, target: str, value: str) -> None:
        """Add a `monkeypatch.setattr` line for `target`, a dotted path from a module."""
        parts = target.split(".")
        prefixes = (".".join(parts[:n]) for n in range(1, len(parts)))
        home = max(prefixes, key=lambda prefix: (prefix in sys.modules, len(prefix)))
        package, _, last = home.rpartition(".")
        place = repr(target)
        if package and getattr(sys.modules[package], last, None) is not sys.modules[home]:
            owner, _, name = (self.module(home) + target.removeprefix(home)).rpartition(".")
            place = f"{owner}, {name!r}"
        line = f"monkeypatch.setattr({place}, {value})"
        if line not in self.setup:
            self.setup.append(line)

    def _names(self) -> Namespace:
        """Give the names that the test has imported, so that expected values use the same ones."""
        return imported(*sorted(self.imports)) | {"tmp_path": self._folder}
