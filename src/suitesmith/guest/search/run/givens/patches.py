"""Patches at the module's own boundary: for the network, processes, input, sleep and the like."""

import ast
import builtins
import inspect
import socket
import sys
import time
from types import FrameType
from typing import Any, NoReturn

from ....values.naming import home_of
from ...generators.fakes import Fake, member_of
from ...generators.stand_ins import stand_in_of
from ...idioms import EFFECTS, QUERY_STEPS
from ...infer.reading.facts import Position, resolve
from ...model.problems import cannot_build
from ...model.usage import RESULT, Usage
from ..scene import Wish
from ..waiting import LONGEST_NAP
from .base import Given, GivenContext, callee_of, calls_in, position_of
from .outside import describe_result, is_always_patched

_REASONS = {event: reason for reason, events in EFFECTS.items() for event in events}


class Patches(Given):
    prefix = "patch"

    def __init__(self, context: GivenContext) -> None:
        super().__init__(context)
        self._positions: dict[str, list[Position]] = {}
        """By target, the calls in the module whose results it would supply."""
        self._applied: list[tuple[str, Any, Fake]] = []
        for position, node in calls_in(context.project.module).items():
            path = ast.unparse(node.func)
            self._positions.setdefault(f"{context.project.module.__name__}.{path}", []).append(
                position
            )
        context.guard.listeners |= dict.fromkeys(_REASONS, self._on_event)
        context.guard.listeners["socket.__new__"] = self._on_socket
        self._watch_sleep()

    def _on_event(self, event: str, _: object) -> None:
        self.require(_REASONS[event])

    def _on_socket(self, _: str, args: tuple[Any, ...]) -> None:
        if args[1] != socket.AF_UNIX:  # asyncio needs a pair of these.
            self.require("needs the network")

    def _watch_sleep(self) -> None:
        def nap(seconds: Any) -> None:
            if self.context.guard.active and seconds > LONGEST_NAP:
                self.require("sleeps")

        self.context.substitute(time, "sleep", nap)
        if asyncio := sys.modules.get("asyncio"):
            sleep = asyncio.sleep

            async def nap_in_task(seconds: Any, result: Any = None) -> Any:
                nap(seconds)
                return await sleep(0, result)

            self.context.substitute(asyncio, "sleep", nap_in_task)

    def on_watched_call(self, callee: Any) -> Any:
        """The traced code passes here each callee for which `is_always_patched` held."""
        if type(callee) is not Fake and self.context.guard.active:
            self.require("depends on this machine")
        return callee

    def require(self, problem: str) -> NoReturn:
        """Stop the execution, and ask for the patch that would have kept it from `problem`."""
        self.wish("needed")
        self.context.guard.stop(problem)

    def wish(self, urgency: Any) -> None:
        """Ask for a patch of the call by which the execution has left the module."""
        inner: FrameType | None = None
        for frame in self.context.frames():
            if frame.f_globals is vars(self.context.project.module):
                if (target := self._target(frame, inner)) and QUERY_STEPS.isdisjoint(
                    target.split(".")
                ):
                    self.context.scene.wishes.append(Wish(self.setting(target), urgency))
                return
            inner = frame

    def _target(self, frame: FrameType, inner: FrameType | None) -> str | None:
        callee = callee_of(frame)
        if callee and self._is_outside(callee.value) and not is_on_instance(callee.value):
            return callee.target
        if inner is None or "<" in inner.f_code.co_qualname:
            return None
        owner_path, _, name = inner.f_code.co_qualname.rpartition(".")
        owner = resolve(owner_path, inner.f_globals) if owner_path else None
        home = (
            f"{home_of(owner)}.{owner_path}"
            if isinstance(owner, type)
            else inner.f_globals["__name__"]
        )
        position = position_of(frame.f_code, frame.f_lasti)
        self._positions.setdefault(f"{home}.{name}", [position])
        return f"{home}.{name}"

    def _is_outside(self, callee: Any) -> bool:
        """The code under test is never stood in for."""
        home = getattr(callee, "__module__", None)
        return callable(callee) and home != self.context.project.module.__name__

    def usage(self, detail: str) -> Usage:
        classes, (owner, name) = self.context.classes, locate(detail)
        callee = getattr(owner, name, vars(builtins).get(name))
        usage = Usage("callable").declare("object")
        usage.names.append(name)
        result, calls = usage.part(RESULT), classes.facts.main.calls
        result.flows += [calls[at] for at in self._positions.get(detail, ()) if at in calls]
        describe_result(callee, result)
        if not result.declared:
            classes.read_result(callee, result)
        if inspect.iscoroutinefunction(callee):
            result.note("awaited")
        return usage

    def set_up(self, detail: str, value: Any) -> None:
        if not stand_in_of(value):
            self.context.guard.stop(cannot_build("patches"))
        self._applied.append((detail, value, fake := self.context.scene.build(value)))
        self.context.replace(*locate(detail), fake)

    def tear_down(self) -> None:
        applied, self._applied = self._applied, []
        scene = self.context.scene
        for target, value, fake in applied:
            member = member_of(fake)
            if member.calls:
                scene.used.add(self.setting(target))
            if script := scene.script:
                script.imports.add("from unittest.mock import patch")
                script.decorators.append((f"patch({target!r})", member.path))
                script.written.add(value)
                value.operation.configure(value, member.path, script)


def watched_calls(module: Any) -> set[Position]:
    calls = calls_in(module).items()
    return {
        at for at, node in calls if is_always_patched(resolve(ast.unparse(node.func), vars(module)))
    }


def is_on_instance(callee: Any) -> bool:
    """Whether it is a method of an object that may not let its attributes be set."""
    owner = getattr(callee, "__self__", None)
    is_free = owner is None or inspect.ismodule(owner) or inspect.ismethod(callee)
    return not is_free or (inspect.ismethod(callee) and not hasattr(owner, "__dict__"))


def locate(target: str) -> tuple[Any, str]:
    """The object that holds what `patch(target)` replaces, and its name there."""
    parts = target.split(".")
    at = max(n for n in range(1, len(parts)) if ".".join(parts[:n]) in sys.modules)
    owner = sys.modules[".".join(parts[:at])]
    for name in parts[at:-1]:
        owner = getattr(owner, name)
    return owner, parts[-1]
