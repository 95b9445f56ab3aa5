"""Deciding whether a test's subprocess could run the code under test, out of our tracer's sight."""

import os
from types import FrameType
from typing import Any

SPAWNS = frozenset(
    {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork", "os.forkpty"}
)
"""The audit events that start a process."""
_SYSTEM_TOOL_CALLERS = ("platform", "ctypes.util", "uuid")
"""Modules that only run system tools, as `platform` runs `uname`."""
_VERSION_CONTROL_QUERIES = {
    *(("git", command) for command in ("rev-parse", "describe", "show", "log", "config")),
    *(("hg", command) for command in ("path", "id")),
}
"""Commands that versioneer and pytest-benchmark run at start-up. The copy has no repository."""


def could_run_our_code(event: str, arguments: Any, caller: FrameType) -> bool:
    """Whether the process that a `SPAWNS` event starts might run the code under test."""
    words = arguments[1] if event in ("subprocess.Popen", "os.posix_spawn") else ()
    is_query = tuple(os.path.basename(str(word)) for word in words[:2]) in _VERSION_CONTROL_QUERIES
    return (
        not is_query and first_module(caller, skipping=("subprocess",)) not in _SYSTEM_TOOL_CALLERS
    )


def first_module(frame: FrameType | None, skipping: tuple[str, ...]) -> str:
    """Name the innermost module on the call stack that is not in `skipping`."""
    while frame and str(frame.f_globals.get("__name__")).partition("._")[0] in skipping:
        frame = frame.f_back
    return str(frame and frame.f_globals.get("__name__"))
