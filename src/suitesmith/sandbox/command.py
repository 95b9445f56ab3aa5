"""Running one command in the sandbox, and capturing its output."""

import os
import select
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from suitesmith.sandbox.box import Box
from suitesmith.sandbox.grants import Sandbox

_KEPT_BYTES = 2**20


class Finished(Struct, frozen=True):
    status: int | None
    """None when the command ran out of time."""
    output: str
    """The last MiB of standard output and standard error."""


def run_command(
    argv: Sequence[str | Path],
    *,
    cwd: Path,
    sandbox: Sandbox = Sandbox(),
    python: str | Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = 60,
    hidden: str | None = None,
) -> Finished:
    """Run `argv` confined. It may write in `cwd`, and read the environment of `python`.

    If `cwd` is the copy of a project, `hidden` is the original's root.
    """
    box = Box(sandbox)
    output = bytearray()
    try:
        box.start(
            [str(word) for word in argv],
            cwd=Path(cwd).resolve(),
            python=str(python or sys.executable),
            env=env or {},
            hidden=hidden,
        )
        deadline = time.monotonic() + timeout
        waiting = select.poll()
        waiting.register(box.output, select.POLLIN)
        while (left := deadline - time.monotonic()) > 0 and waiting.poll(left * 1000):
            if not (chunk := os.read(box.output.fileno(), 2**16)):
                break
            output += chunk
            del output[:-_KEPT_BYTES]
        in_time = box.wait(max(left, 0))
    finally:
        status = box.close()
    return Finished(status if in_time else None, output.decode(errors="replace"))
