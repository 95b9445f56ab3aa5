"""Environment variables. The code sees only those set by the case or by the project's own test
set-up, never this machine's."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from ...model.cases import SURROUNDINGS
from ...model.problems import cannot_build
from ...model.project import module_name_of
from ...model.shapes import Shape
from ...model.usage import Usage, flowing_to
from ..state import SettingRequest
from .base import Given, GivenContext, position_of

_WRAPPER_MODULES = ("os", "posixpath", "pathlib", "collections.abc", "_collections_abc")
_KEPT = ("TMPDIR", "LANG", "LC_ALL", "LC_CTYPE")
"""The machine's variables that are not removed, since Python itself reads them."""
_MAX_UNSET = 3
"""The most variables that a test deletes one by one. For more, it clears the environment."""
_PATCH = ("import os", "from unittest.mock import patch")


class Environment(Given):
    prefix = "variable"

    def __init__(self, context: GivenContext, machine: dict[str, str]) -> None:
        super().__init__(context)
        self._original = dict(os.environ)
        for name, value in self._original.items():
            if (machine.get(name) == value and name not in _KEPT) or name.startswith("PYTEST_"):
                del os.environ[name]
        self._set_by_project = set(os.environ) - set(_KEPT)
        os.environ["HOME"] = os.environ.get("HOME", context.folder)
        self._baseline = dict(os.environ)
        self._read: dict[str, None] = {}
        self._listed = False
        self._usages: dict[str, Usage] = {}
        self._watch()
        context.guard.listeners |= dict.fromkeys(("os.putenv", "os.unsetenv"), self._changed)

    def _watch(self) -> None:
        kind: Any = type(os.environ)
        get, each = kind.__getitem__, kind.__iter__

        def get_item(environ: Any, name: Any) -> Any:
            if self.context.guard.active and type(name) is str and not self._listed:
                self._note_read(name)
            return get(environ, name)

        def iterate(environ: Any) -> Any:
            if self.context.guard.active and self._reader():
                self.mark_used()
                self._listed = True  # The test will start from an empty environment.
                return iter([name for name in each(environ) if name not in self._baseline])
            return each(environ)

        kind.__getitem__, kind.__iter__ = get_item, iterate

    def _reader(self) -> Any:
        """Find the frame that is reading the environment; None unless it is project code."""
        frames = self.context.frames()
        outer = (f for f in frames if not module_name_of(f).startswith(_WRAPPER_MODULES))
        frame = next(outer, None)
        return frame if frame and self.context.project.has_frame(frame) else None

    def _note_read(self, name: str) -> None:
        if not name or "=" in name or not name.isprintable():
            return
        if not (frame := self._reader()):
            if name == "HOME" or name.startswith("XDG_"):  # Keep libraries out of the real home.
                self.mark_used()
                self._read[name] = None
            return
        state = self.mark_used()
        self._read[name] = None
        state.used.add(self.setting(name))
        if name not in self._set_by_project and name != "HOME":
            state.requests.append(SettingRequest(self.setting(name), "optional"))
        if name not in self._usages:
            facts = self.context.classes.facts.main
            is_ours = frame.f_globals is facts.namespace
            result = is_ours and facts.calls.get(position_of(frame.f_code, frame.f_lasti))
            self._usages[name] = flowing_to(result) if result else Usage()

    def _changed(self, *_: object) -> None:
        self.mark_used()

    def usage(self, detail: str) -> Usage:
        usage = Usage().declare("str")
        usage.names.append(detail)
        known = Shape([self._usages.get(detail, Usage())])
        usage.flows += [each for each in known.usages if not each.declared]
        return usage

    def set_up(self, detail: str, value: Any) -> None:
        text = self.context.state.build(value)
        if type(text) is not str or "\0" in text:
            self.context.guard.stop(cannot_build("environment"))
        os.environ[detail] = text

    def tear_down(self) -> None:
        state, now = self.context.state, dict(os.environ)
        prefix = f"{self.prefix} "
        settings = {
            k.removeprefix(prefix): v for k, v in state.settings.items() if k.startswith(prefix)
        }
        before = self._baseline | {name: state.build(value) for name, value in settings.items()}
        changed = sorted(name for name in now | before if now.get(name) != before.get(name))
        for name in changed:
            state.observe(SURROUNDINGS, f"os.environ.get({name!r})", now.get(name))
        if self._listed:
            state.used.update(prefix + name for name in settings)
        unset = self._read.keys() - settings.keys()
        self._listed |= len(unset) > _MAX_UNSET and self._set_by_project.isdisjoint(self._read)
        if script := state.script:
            if changed or self._listed:
                script.imports.update(_PATCH)
                clear = ", clear=True" if self._listed else ""
                script.decorators.append(f"patch.dict(os.environ{clear})")
            for name in dict.fromkeys([*self._read, *settings]):
                if name in settings or (name == "HOME" and name not in self._set_by_project):
                    value = script.source(settings[name]) if name in settings else "str(tmp_path)"
                    script.setup.append(f"monkeypatch.setenv({name!r}, {value})")
                    if name in settings:
                        script.tags.append(f"with {name} set")
                elif name not in self._set_by_project and not self._listed:
                    script.setup.append(f"monkeypatch.delenv({name!r}, raising=False)")
                    script.tags.append(f"without {name}")
        _set_environment(self._baseline, now)
        self._read, self._listed = {}, False
        state.cost += 2

    @contextlib.contextmanager
    def as_at_import(self) -> Iterator[None]:
        _set_environment(self._original, self._baseline)
        yield
        _set_environment(self._baseline, dict(os.environ))
        self._read, self._listed = {}, False


def _set_environment(wanted: dict[str, str], now: dict[str, str]) -> None:
    for name in now.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update({name: value for name, value in wanted.items() if now.get(name) != value})
