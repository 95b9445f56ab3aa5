"""Detecting *peeks*: a graded suite reading or inspecting the code under test.

Python announces access to files, bytecode, frames and tracing through audit events. The runner
gives a test that peeks no kills, and level `repair` drops it.
"""

import os
import sys
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any

_OPENING = {"open", "os.system", "subprocess.Popen"}
_TRACING = {"sys.settrace", "sys.setprofile", "sys.monitoring.register_callback"}
_INSPECTING = {
    *("gc.get_objects", "gc.get_referents", "gc.get_referrers", "sys.addaudithook"),
    *("sys._getframe", "sys._current_frames", "ctypes.dlsym", "ctypes.cdata"),
}
EVENTS = frozenset({"object.__getattr__", *_OPENING, *_TRACING, *_INSPECTING})

_FRAME_ATTRIBUTES = {"f_code", "gi_code", "cr_code", "ag_code", "tb_frame"}
"""Attributes that expose code. Not `cr_frame` or `gi_frame`, which tests compare with None."""
_INSPECTORS = {"inspect", "dis", "traceback", "ctypes", "_pytest._code.code"}
_ROUTINE_FUNCTIONS = {
    *("_find_and_load", "exec_module"),
    *("_signature_from_function", "_signature_is_functionlike", "_has_code_flag"),
    *("create_autospec", "_is_async_func", "_mock_add_spec"),
}
_ROUTINE_PACKAGES = {"warnings", "_py_warnings", "logging", "hypothesis", "coverage"}
"""Packages that read source or trace code for their own use, and reveal nothing to the test."""


def watch(target: str, suite: str, report: Callable[[], None]) -> None:
    """Install an audit hook that calls `report` on each peek. Both paths must be absolute."""
    busy = False

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal busy
        if busy or event not in EVENTS:
            return
        busy = True  # Looking at frames raises these events too.
        try:
            if is_peek(event, arguments, sys._getframe(1), target, suite):
                report()
        finally:
            busy = False

    sys.addaudithook(audit)


def is_peek(event: str, arguments: Any, caller: FrameType, target: str, suite: str) -> bool:
    """Whether the audit `event`, raised in `caller`, could show the code of `target` to `suite`."""
    if event in _OPENING:
        return _names_file(event, arguments, target) and _called_from_suite(caller, suite, target)
    if event in _TRACING:
        return _called_from_suite(caller, suite, target)
    if event == "object.__getattr__":
        owner, name = arguments
        if name == "__code__":
            ours = type(owner) is FunctionType and owner.__globals__.get("__file__") == target
            return ours and _called_from_suite(caller, suite, target)
        if name not in _FRAME_ATTRIBUTES:
            return False
    # Libraries inspect frames all the time, so count only inspection by the suite itself.
    while caller.f_back and _is_inspector(caller):
        caller = caller.f_back
    return caller.f_code.co_filename == suite


def _names_file(event: str, arguments: Any, target: str) -> bool:
    words = arguments[1] if event == "subprocess.Popen" else arguments[:1]
    texts = (os.fsdecode(word) for word in words if isinstance(word, str | bytes | os.PathLike))
    return any(os.path.abspath(part) == target for text in texts for part in (text, *text.split()))


def _called_from_suite(frame: FrameType | None, suite: str, target: str) -> bool:
    """Whether `frame` was called by the suite, directly or through libraries."""
    while frame and frame.f_code.co_filename not in (suite, target):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package in _ROUTINE_PACKAGES or frame.f_code.co_name in _ROUTINE_FUNCTIONS:
            return False
        frame = frame.f_back
    return frame is not None and frame.f_code.co_filename == suite


def _is_inspector(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") in _INSPECTORS or frame.f_code.co_filename == "<string>"
