"""A pytest plugin that reports how a function's locals change in each direct call from a test."""

import reprlib
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import pytest

_MAX_STEPS = 8
"""The most changes of locals to keep for one call: half from its start, half from its end."""


def plugin(function: str, emit: Callable[[Any], None]) -> object:
    seen: set[int] = set()

    class LocalsTracer:
        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
            def on_call(frame: FrameType, _event: str, _arg: object) -> Any:
                caller = frame.f_back
                if frame.f_code.co_name != function or caller is None or caller.f_lineno in seen:
                    return None
                if caller.f_code.co_filename != str(item.path):
                    return None
                seen.add(caller.f_lineno)
                return _follow(frame, caller.f_lineno, emit)

            sys.settrace(on_call)
            try:
                return (yield)
            finally:
                sys.settrace(None)

    return LocalsTracer()


def _follow(start: FrameType, called_from: int, emit: Callable[[Any], None]) -> Any:
    known, line, raised = _locals(start), start.f_lineno, False
    steps: list[tuple[int, str]] = []

    def on_event(frame: FrameType, event: str, value: object) -> Any:
        nonlocal known, line, raised
        now = _locals(frame)
        if changed := [f"{name} = {text}" for name, text in now.items() if known.get(name) != text]:
            steps.append((line, ", ".join(changed)))
            if len(steps) > _MAX_STEPS:
                del steps[_MAX_STEPS // 2]
        if event == "return" and not raised and (result := _show(value)):
            emit({"line": called_from, "steps": steps, "result": result})
        known, line, raised = now, frame.f_lineno, event == "exception"
        return on_event

    return on_event


def _locals(frame: FrameType) -> dict[str, str]:
    return {name: text for name, value in frame.f_locals.items() if (text := _show(value))}


def _show(value: object) -> str | None:
    """A short `repr`; None for an object that prints as its address, which no model can derive."""
    text = reprlib.repr(value)
    return None if "<" in text and not isinstance(value, str) else text
