"""Secrets that the project's modules took in on import. Tests set their own values."""

import contextlib
import inspect
import os
from collections.abc import Iterator
from typing import Any

from ..cases import is_plain
from .base import Given, Stage

_SHORTEST = 6
_MOST_FILES, _READ_BYTES = 40, 2**18
"""Settings are short files. The host looks for the contents of the others in what is written."""
_FIXTURE = '''@pytest.fixture(autouse=True)
def made_up_settings(monkeypatch):
    """The real values are private to each machine."""
'''


class Secrets(Given):
    def __init__(self, stage: Stage, private: list[str], granted: list[str]) -> None:
        super().__init__(stage)
        paths = [os.path.join(stage.project.root, path) for path in private]
        smallest = sorted(filter(os.path.isfile, paths), key=os.path.getsize)[:_MOST_FILES]
        self._private = b"\n".join(map(_read, smallest))
        self._granted = [v for name in granted if len(v := os.environ.get(name, "")) >= _SHORTEST]
        self._replacements: list[tuple[str, Any, str, Any]] = []
        if self._private or self._granted:
            module = stage.project.module
            files = [vars(each).get("__file__") for each in stage.project.modules()]
            self._public = b"\n".join(_read(file) for file in files if file and file not in paths)
            strings = (
                v for m in stage.project.modules() for v in vars(m).values() if type(v) is str
            )
            self._granted += [text for text in strings if self._is_private(text)]
            self._replacements = list(self._find(module.__name__, module, depth=0))

    def _is_private(self, value: str | bytes) -> bool:
        data = value.encode(errors="replace") if isinstance(value, str) else value
        return len(value) >= _SHORTEST and data in self._private and data not in self._public

    def _find(self, path: str, owner: Any, depth: int) -> Iterator[tuple[str, Any, str, Any]]:
        project = self.stage.project
        for name, value in list(vars(owner).items()):
            if name.startswith("__"):
                continue
            if is_plain(value):
                if (made_up := self._made_up(name, value)) != value:
                    yield f"{path}.{name}", owner, name, made_up
            elif depth < 2 and not inspect.isroutine(value):
                if inspect.ismodule(value) and project.has_module(value.__name__):
                    yield from self._find(value.__name__, value, depth + 1) if not depth else ()
                elif project.defines(value if type(value) is type else type(value)) and hasattr(
                    value, "__dict__"
                ):
                    yield from self._find(f"{path}.{name}", value, depth + 1)

    def _made_up(self, name: object, value: Any) -> Any:
        if type(value) is dict:
            return {key: self._made_up(key, item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(self._made_up(name, item) for item in value)
        text = value.decode("latin-1") if type(value) is bytes else value
        if type(text) is not str or not (
            self._is_private(value) or any(s in text for s in self._granted)
        ):
            return value
        scheme, is_url, _ = text.partition("://")
        text = (
            f"{scheme}://example.com/test"
            if is_url and scheme.isalpha()
            else f"test-{name}".lower()
        )
        return text.encode() if type(value) is bytes else text

    def set_up(self, detail: str, value: Any) -> None:
        replaced = []
        for target, owner, name, made_up in self._replacements:
            with contextlib.suppress(AttributeError, TypeError, ValueError):  # It may be frozen.
                self.stage.replace(owner, name, self.stage.scene.build(made_up))
                replaced.append(f"    monkeypatch.setattr({target!r}, {made_up!r})\n")
        if replaced and (script := self.stage.scene.script):
            script.helpers.add(_FIXTURE + "".join(replaced))


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(_READ_BYTES)
    except OSError:
        return b""
