"""Noticing a test that reads the source or bytecode of the code under test.

Such a test fails on every mutant and checks no behaviour. Audit events show it however it is
spelled.
"""

import os
import sys
import types
from collections.abc import Callable
from typing import Any

_READERS = {
    *("codecs", "dis", "importlib", "inspect", "linecache", "os", "pathlib", "pkgutil", "shutil"),
    *("subprocess", "tokenize"),
}
"""Modules that read on a test's behalf. Others, such as pytest and mock, have their own reasons."""
_INNARDS = ("__code__", "__defaults__", "__kwdefaults__")
_OPENING = ("open", "os.system", "subprocess.Popen")


def watch_for_peeking(
    is_target: Callable[[str], bool],
    suite_globals: Callable[[], dict[str, Any]],
    report: Callable[[], None],
) -> None:
    busy = False

    def asked_by_suite(frame: types.FrameType | None) -> bool:
        while frame and frame.f_globals is not suite_globals():
            module = frame.f_globals.get("__name__", "").partition(".")[0]
            if module not in _READERS or frame.f_code.co_name == "_find_and_load":
                return False
            frame = frame.f_back
        return frame is not None

    def concerns_target(event: str, arguments: tuple[Any, ...]) -> bool:
        if event == "object.__getattr__":
            code = getattr(arguments[0], "__code__", None) if arguments[1] in _INNARDS else None
            return code is not None and is_target(code.co_filename)
        words = arguments[1] if event == "subprocess.Popen" else arguments[:1]
        texts = (os.fsdecode(word) for word in words if isinstance(word, str | bytes | os.PathLike))
        return any(is_target(part) for text in texts for part in (text, *text.split()))

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal busy
        if busy or not (event in _OPENING or event == "object.__getattr__"):
            return
        busy = True  # Looking at frames and functions raises these events too.
        try:
            if concerns_target(event, arguments) and asked_by_suite(sys._getframe(1)):
                report()
        finally:
            busy = False

    sys.addaudithook(audit)
