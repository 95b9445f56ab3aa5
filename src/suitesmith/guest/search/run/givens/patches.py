"""Stopping code that reaches outside the process, and patching the calls whose results are known.

Only the standard library's functions in `idioms.RESULTS` are patched, such as `input` and `sleep`.
What any other call would return is unknown, so code that needs one gets no test.
"""

import ast
import builtins
import inspect
import socket
import sys
import time
from collections.abc import Mapping
from typing import Any, NoReturn

from ...generators import learn, library_makers
from ...idioms import ALWAYS_PATCHED, EFFECTS, RESULTS
from ...infer.reading.facts import Position, resolve
from ...model.shapes import Shape
from ...model.usage import Usage
from ..script import CaseScript
from ..state import SettingRequest, Urgency
from ..waiting import LONGEST_SLEEP
from .base import Given, GivenContext, callee_of, calls_in

_REASONS = {event: reason for reason, events in EFFECTS.items() for event in events}


class Patches(Given):
    prefix = "patch"

    def __init__(self, context: GivenContext) -> None:
        super().__init__(context)
        context.guard.listeners |= dict.fromkeys(_REASONS, self._on_event)
        context.guard.listeners["socket.__new__"] = self._on_socket
        self._watch_sleep()

    def _on_event(self, event: str, _: object) -> None:
        self.require(_REASONS[event])

    def _on_socket(self, _: str, args: tuple[Any, ...]) -> None:
        if args[1] != socket.AF_UNIX:  # asyncio's event loop needs a Unix socket pair.
            self.require("needs the network")

    def _watch_sleep(self) -> None:
        def checked_sleep(seconds: Any) -> None:
            if self.context.guard.active and seconds > LONGEST_SLEEP:
                self.require("sleeps")

        self.context.substitute(time, "sleep", checked_sleep)
        if asyncio := sys.modules.get("asyncio"):
            sleep = asyncio.sleep

            async def checked_async_sleep(seconds: Any, result: Any = None) -> Any:
                checked_sleep(seconds)
                return await sleep(0, result)

            self.context.substitute(asyncio, "sleep", checked_async_sleep)

    def on_watched_call(self, callee: Any) -> Any:
        """Stop the execution if `callee`, from one of the `watched_calls`, is not patched."""
        if type(callee) is not _Patch and self.context.guard.active:
            self.require("depends on this machine")
        return callee

    def require(self, problem: str) -> NoReturn:
        """Stop the execution with `problem`, and request the patch that would have avoided it."""
        self.request_patch("needed")
        self.context.guard.stop(problem)

    def request_patch(self, urgency: Urgency) -> None:
        """Request a patch for the call in progress, if `RESULTS` lists that function."""
        names = vars(self.context.project.module)
        frame = next((each for each in self.context.frames() if each.f_globals is names), None)
        if frame and (callee := callee_of(frame)) and _path_in(RESULTS, callee.value):
            self.context.state.requests.append(SettingRequest(self.setting(callee.target), urgency))

    def usage(self, detail: str) -> Usage:
        """Describe the patch's return value, from `RESULTS` and from how the module uses it."""
        module, facts = self.context.project.module, self.context.classes.facts.main
        usage, path = Usage(), _path_in(RESULTS, _patched_function(detail))
        for position, node in calls_in(module).items():
            if f"{module.__name__}.{ast.unparse(node.func)}" == detail and position in facts.calls:
                usage.flows.append(facts.calls[position])
        if path.startswith("uuid."):
            usage.declare("instance").makers += library_makers("uuid.UUID", Shape([]))
        for example in RESULTS[path]:
            learn(usage, example).samples.append(example)
        return usage.declare(*usage.seen)

    def set_up(self, detail: str, value: Any) -> None:
        state = self.context.state
        is_async = inspect.iscoroutinefunction(_patched_function(detail))
        self.context.replace(*locate(detail), _Patch(self, detail, state.build(value), is_async))
        if script := state.script:
            result = "" if value is None else f"return_value={script.source(value)}"
            write_patch(script, detail, "AsyncMock" if is_async else "Mock", result)


class _Patch:
    """A stub that returns a fixed result. It is much faster to create than a `Mock`."""

    def __init__(self, given: Given, target: str, result: Any, is_async: bool) -> None:
        self._given, self._target, self._result, self._is_async = given, target, result, is_async

    def __call__(self, *_: object, **__: object) -> Any:
        self._given.context.state.used.add(self._given.setting(self._target))
        return self._awaitable() if self._is_async else self._result

    async def _awaitable(self) -> Any:
        return self._result


def write_patch(script: CaseScript, target: str, mock_class: str, arguments: str) -> None:
    script.imports.update(f"from unittest.mock import {name}" for name in ("patch", mock_class))
    script.decorators.append(f"patch({target!r}, {mock_class}({arguments}))")


def watched_calls(module: Any) -> set[Position]:
    """Find the module's calls of the functions that no test may call unpatched."""
    callees = {at: ast.unparse(node.func) for at, node in calls_in(module).items()}
    return {
        at for at, name in callees.items() if _path_in(ALWAYS_PATCHED, resolve(name, vars(module)))
    }


def _path_in(table: Mapping[str, object], function: Any) -> str:
    """Find the dotted name under which `table` lists `function`; "" if it is not listed."""
    if not callable(function):
        return ""
    return next((path for path in table if _function_at(path) is function), "")


def _function_at(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(sys.modules.get(module), name, None)


def _patched_function(target: str) -> Any:
    owner, name = locate(target)
    return getattr(owner, name, vars(builtins).get(name))


def locate(target: str) -> tuple[Any, str]:
    """Find the object and the attribute's name that `patch(target)` replaces."""
    parts = target.split(".")
    at = max(n for n in range(1, len(parts)) if ".".join(parts[:n]) in sys.modules)
    owner = sys.modules[".".join(parts[:at])]
    for name in parts[at:-1]:
        owner = getattr(owner, name)
    return owner, parts[-1]
