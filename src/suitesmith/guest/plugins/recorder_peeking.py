"""Noticing a test that reads the source or bytecode of the code under test.

The runner gives such a test no kills. The recorder finds it, so that it can leave the suite.
"""

import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..peeking import EVENTS, is_peek

_OPENING = ("open", "os.system", "subprocess.Popen")
_READERS = {
    *("codecs", "importlib", "inspect", "linecache", "pathlib", "pkgutil", "shutil"),
    *("subprocess", "tokenize"),
}
"""Modules that read on a test's behalf. Others, such as `warnings`, have their own reasons."""


def watch_for_peeking(target: str, suite: str, report: Callable[[], None]) -> None:
    """`target` and `suite` are the two files' full paths."""
    busy = False

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal busy
        if busy or not (event in EVENTS or event in _OPENING):
            return
        busy = True  # Looking at frames raises these events too.
        try:
            caller = sys._getframe(1)
            if event in EVENTS:
                found = is_peek(event, arguments, caller, target, suite)
            else:
                found = _names(event, arguments, target) and _reader(caller) == suite
            if found:
                report()
        finally:
            busy = False

    sys.addaudithook(audit)


def _names(event: str, arguments: tuple[Any, ...], target: str) -> bool:
    words = arguments[1] if event == "subprocess.Popen" else arguments[:1]
    texts = (os.fsdecode(word) for word in words if isinstance(word, str | bytes | os.PathLike))
    return any(os.path.abspath(part) == target for text in texts for part in (text, *text.split()))


def _reader(frame: FrameType) -> str:
    while frame.f_back and frame.f_code.co_name != "_find_and_load":
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _READERS:
            break
        frame = frame.f_back
    return frame.f_code.co_filename
