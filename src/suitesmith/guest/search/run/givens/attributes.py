"""Values that a test sets with `monkeypatch.setattr`: `sys.argv`, `sys.stdin`, `sys.platform`, and
as a last resort the module's public flags, such as `DEBUG`."""

import ast
import io
import sys
from collections.abc import Callable, Iterator
from typing import Any

from ...generators import library_makers
from ...generators.base import one_of
from ...generators.commands import argparse_line
from ...model.cases import Operation, Parameter
from ...model.shapes import Shape
from ...model.usage import ITEM, Usage
from ..state import SettingRequest
from .base import Given, GivenContext

_ARGV, _STDIN, _PLATFORM = "sys.argv", "sys.stdin", "sys.platform"
_PROGRAM = "program"


class Attributes(Given):
    prefix = "attribute"

    def __init__(self, context: GivenContext) -> None:
        super().__init__(context)
        self._reached: dict[str, None] = {}
        self._set: dict[str, Any] = {}
        self._name_was_read = False
        self._facts = context.classes.facts.main
        sys.argv = self._spy(list, _ARGV, "__getitem__ __len__ __iter__ __contains__")([_PROGRAM])
        sys.stdin = self._spy(io.StringIO, _STDIN, "read readline readlines __iter__ isatty")()

    def _spy(self, base: type, target: str, methods: str) -> Any:
        """Make a subclass of `base` whose `methods` record that the code used `target`."""

        def noting(method: Callable[..., Any]) -> Callable[..., Any]:
            def noted(*args: Any) -> Any:
                if self.context.guard.active and args[1:] == (0,) and target == _ARGV:
                    self.mark_used()
                    self._name_was_read = True  # argparse reads `argv[0]` for its usage message.
                elif self.context.guard.active:
                    self._reached[target] = None
                    self.mark_used().requests.append(
                        SettingRequest(self.setting(target), "optional")
                    )
                return method(*args)

            return noted

        return type(base.__name__, (base,), {n: noting(getattr(base, n)) for n in methods.split()})

    def suggested_settings(self, code: list[ast.AST]) -> Iterator[str]:
        nodes = [node for top in code for node in ast.walk(top)]
        if any(isinstance(n, ast.Attribute) and n.attr == "platform" for n in nodes):
            yield self.setting(_PLATFORM)

    def last_resort_settings(self, code: list[ast.AST]) -> Iterator[str]:
        names = (node.id for top in code for node in ast.walk(top) if isinstance(node, ast.Name))
        for name in dict.fromkeys(names):
            is_public = name[0] != "_" and name != "TYPE_CHECKING"
            if is_public and type(self._facts.namespace.get(name)) is bool:
                yield self.setting(f"{self.context.project.module.__name__}.{name}")

    def usage(self, detail: str) -> Usage:
        if detail == _PLATFORM:
            return one_of("linux", "darwin", "win32")
        usage = Usage().declare("instance")
        if detail == _STDIN:
            lines = Usage()
            lines.attribute("read").part("result").flows.append(self._facts.file_text)
            usage.makers += library_makers("io.StringIO", Shape([lines]))
        elif detail == _ARGV:
            words = Usage().declare("list")
            words.part(ITEM).declare("str")
            if line := argparse_line(self._facts.tree, self._facts.command_line):
                words = Usage().declare("instance")
                words.makers.append(line)
            usage.makers.append(_Argv("argv", "{0}", [Parameter("words", words, "position")]))
        else:
            usage = Usage().declare("bool")
        return usage

    def set_up(self, detail: str, value: Any) -> None:
        module, _, name = detail.rpartition(".")
        self.context.replace(sys.modules[module], name, self.context.state.build(value))
        self.context.state.used.add(self.setting(detail))
        self._set[detail] = value

    def tear_down(self) -> None:
        reached, settings, self._reached, self._set = self._reached, self._set, {}, {}
        if self._name_was_read and _PROGRAM in repr(self.context.state.outcome):
            reached[_ARGV] = None
        self._name_was_read = False
        if script := self.context.state.script:
            texts = {target: script.source(value) for target, value in settings.items()}
            for target in reached:
                if target == _STDIN:
                    script.imports.add("from io import StringIO")
                texts.setdefault(target, "StringIO()" if target == _STDIN else repr([_PROGRAM]))
            for target, text in texts.items():
                script.set_attribute(target, text)
            if _PLATFORM in settings:
                script.tags.append(f"on {settings[_PLATFORM]}")


class _Argv(Operation):
    """A value for `sys.argv`: the program's name, then the list in the argument `words`."""

    def build(self, call: Any, builder: Any) -> list[str]:
        return [_PROGRAM, *builder.build(call.arguments["words"])]

    def write(self, call: Any, writer: Any) -> str:
        return f"[{_PROGRAM!r}, " + str(writer.source(call.arguments["words"]))[1:]
