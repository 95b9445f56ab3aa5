"""Injected failures: to reach an `except` block, a test patches a call in the `try` to raise."""

import ast
import inspect
import sys
from collections.abc import Iterator
from typing import Any, NoReturn

from ...generators.base import one_of
from ...idioms import MAY_FAIL, QUERY_STEPS
from ...infer.reading.facts import package_of, resolve
from ...infer.vocabulary import caught_exceptions
from ...model.cases import Call
from ...model.usage import Usage
from .base import Given, GivenContext, dotted_calls
from .patches import locate, write_patch


class Failures(Given):
    prefix = "failure"

    def __init__(self, context: GivenContext) -> None:
        super().__init__(context)
        self._errors: dict[str, list[Call]] = {}

    def last_resort_settings(self, code: list[ast.AST]) -> Iterator[str]:
        module = self.context.project.module
        for block in (node for top in code for node in ast.walk(top) if isinstance(node, ast.Try)):
            if not (errors := caught_exceptions([*block.handlers], self.context.classes)):
                continue
            for _, call in dotted_calls(block.body):
                if self._may_fail(path := ast.unparse(call.func)):
                    self._errors.setdefault(f"{module.__name__}.{path}", []).extend(errors)
        return map(self.setting, self._errors)

    def _may_fail(self, path: str) -> bool:
        """Whether a test may patch the function at `path` to raise. It must be from another module.

        Database queries, logging and the standard library's pure functions never qualify.
        """
        module = self.context.project.module
        callee, parts = resolve(path, vars(module)), path.split(".")
        is_pure = package_of(callee) in {"None", *(sys.stdlib_module_names - MAY_FAIL)}
        is_own = getattr(callee, "__module__", None) == module.__name__
        is_error = isinstance(callee, type) and issubclass(callee, BaseException)
        is_log = "log" in path.lower().replace("login", "")
        is_barred = is_pure or is_own or is_error or is_log or QUERY_STEPS.intersection(parts)
        is_patchable = parts[0] in vars(module) and callable(callee) and not _is_on_instance(callee)
        return callee is open or (is_patchable and not is_barred)

    def usage(self, detail: str) -> Usage:
        return one_of(*self._errors[detail])

    def set_up(self, detail: str, value: Any) -> None:
        state = self.context.state
        error = state.build(value)

        def fail(*_: object, **__: object) -> NoReturn:
            state.used.add(self.setting(detail))
            state.injected = error
            raise error

        self.context.replace(*locate(detail), fail)
        if script := state.script:
            write_patch(script, detail, "Mock", f"side_effect={script.source(value)}")
            script.tags.insert(0, f"when {detail.rpartition('.')[2]} fails")


def _is_on_instance(callee: Any) -> bool:
    """Whether `callee` is bound to an object that may refuse `setattr`, and so a patch."""
    owner = getattr(callee, "__self__", None)
    if inspect.ismethod(callee):
        return not hasattr(owner, "__dict__")
    return owner is not None and not inspect.ismodule(owner)
