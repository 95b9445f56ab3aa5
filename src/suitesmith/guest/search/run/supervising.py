"""Running each search in a child process, which is restarted if the code under test kills it."""

import json
import math
import mmap
import os
import struct
import traceback
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from .guard import OUT_OF_TIME, wall_clock

_ATTEMPTS = 8
_LATE_REPORT = {"skipped": "--budget ran out"}


class Supervision:
    """Records in shared memory what a child is running, so that a restart can skip what crashed."""

    def __init__(self) -> None:
        self._current = mmap.mmap(-1, 8)
        self._fatal: set[int] = set()
        self._count = 0

    def begin(self, mutant: int | None) -> bool:
        """Record that a mutant, or the next case, is about to run. False if it crashed before."""
        if mutant is None:
            self._count += 1
        culprit = self._count if mutant is None else ~mutant
        struct.pack_into("q", self._current, 0, culprit)
        return culprit not in self._fatal

    def blame(self) -> None:
        """Mark the case or mutant that killed the child, so that `begin` refuses it next time."""
        self._fatal.add(struct.unpack_from("q", self._current)[0])


Job = Callable[[Supervision, str], dict[str, Any]]
"""A function that takes its supervision and a working folder, and returns a report."""


def run_all(
    jobs: Sequence[Job], folder: str, workers: int, deadline: float = math.inf
) -> list[dict[str, Any]]:
    """Run each job in a child process, `workers` at a time. Return the reports in job order."""
    reports: dict[int, dict[str, Any]] = {}
    waiting = [(at, Supervision(), 1) for at in range(len(jobs))]
    running: dict[int, tuple[int, Supervision, int]] = {}
    while running or (waiting and wall_clock() < deadline):
        while waiting and len(running) < workers and not (running and wall_clock() > deadline):
            at, supervision, _ = entry = waiting.pop(0)
            if (child := os.fork()) == 0:
                _run_in_child(jobs[at], supervision, os.path.join(folder, f"{at:04}"))
            running[child] = entry
        child, status = os.wait()
        if child not in running:
            continue
        at, supervision, attempt = running.pop(child)
        exit_code = os.waitstatus_to_exitcode(status)
        if exit_code == OUT_OF_TIME and wall_clock() > deadline:
            continue
        try:
            with open(os.path.join(folder, f"{at:04}.json")) as file:
                reports[at] = json.load(file)
        except (OSError, ValueError):
            supervision.blame()
            reports[at] = {"skipped": f"ends the process (status {exit_code})"}
            if attempt < _ATTEMPTS:
                waiting.insert(0, (at, supervision, attempt + 1))
    return [reports.get(at, dict(_LATE_REPORT)) for at in range(len(jobs))]


def _run_in_child(job: Job, supervision: Supervision, folder: str) -> NoReturn:
    leave = os._exit
    try:
        try:
            report = job(supervision, folder)
        except Exception:
            report = {"fault": traceback.format_exc(limit=-4)}
        with open(f"{folder}.json", "w") as file:
            json.dump(report, file)
    finally:
        leave(0)
