"""Telling when a graded suite looks at the code under test instead of running it.

The file on disk is always the original, so reading source earns nothing. Bytecode and frames do
differ under a mutant, and Python announces access to them through audit events.
"""

import os
from types import FrameType, FunctionType
from typing import Any

EVENTS = frozenset(
    {
        *("object.__getattr__", "gc.get_objects", "gc.get_referents", "gc.get_referrers"),
        *("sys._getframe", "sys._current_frames", "sys.settrace", "sys.setprofile"),
        *("sys.addaudithook", "sys.monitoring.register_callback", "ctypes.dlsym", "ctypes.cdata"),
    }
)
_INTERNALS = {"f_code", "gi_code", "cr_code", "ag_code", "tb_frame", "gi_frame", "cr_frame"}
_HARMLESS_READERS = {"_signature_from_function", "_signature_is_functionlike", "_has_code_flag"}
_TOOLS = {"inspect", "dis", "traceback", "ctypes", "_pytest._code.code"}


def is_peek(event: str, arguments: Any, caller: FrameType, target: str, suite: str) -> bool:
    """Whether the audit `event`, raised in `caller`, could reveal the bytecode of `target`."""
    if event == "object.__getattr__":
        owner, name = arguments
        if name == "__code__":
            ours = type(owner) is FunctionType and owner.__globals__.get("__file__") == target
            reads = ours and caller.f_code.co_name not in _HARMLESS_READERS
            return reads and _asker(caller, os.path.dirname(suite)) == suite
        if name not in _INTERNALS:
            return False
    while caller.f_back and _is_tool(caller):
        caller = caller.f_back
    return caller.f_code.co_filename == suite


def _asker(frame: FrameType | None, project: str) -> str | None:
    """The file of the project on whose behalf `frame` is working."""
    while frame and not frame.f_code.co_filename.startswith(project):
        frame = frame.f_back
    return frame.f_code.co_filename if frame else None


def _is_tool(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") in _TOOLS or frame.f_code.co_filename == "<string>"
