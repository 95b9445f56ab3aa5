"""Follow one function through the harness: reply, failing asserts, filled values, mutants.

Functions come from the finished pipeline run in the current folder, if there is one, and from a few
examples with a small model's recorded replies. No model is loaded. A wide terminal shows the arms
side by side.

examples:
  suitesmith demo                            pick a function
  suitesmith demo --list                     the functions to choose from
  suitesmith demo initials --harness search  one of them, with the tests that search adds
"""

import argparse
import shutil
import sys
from pathlib import Path

from suitesmith.analysis.demo.choosing import find, most_instructive
from suitesmith.analysis.demo.examples import grade_example, read_recording
from suitesmith.analysis.demo.screen import Screen
from suitesmith.analysis.demo.walk import walk
from suitesmith.analysis.results import LEVELS
from suitesmith.cli.terminal import printable
from suitesmith.errors import InputError
from suitesmith.pipeline.runs import finished_run
from suitesmith.progress import say
from suitesmith.runner import Runner
from suitesmith.sandbox import Sandbox


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", nargs="?", help="a function's id, or just its name")
    parser.add_argument("--list", action="store_true", help="print the ids and stop")
    parser.add_argument(
        "--harness", choices=LEVELS, help="the level to follow (default: repair, if the run has it)"
    )
    parser.add_argument(
        "--no-sandbox", action="store_true", help="run the recorded examples unconfined"
    )


def run(args: argparse.Namespace) -> int:
    results, recording = finished_run(Path()), read_recording()
    graded = {subject.task.id: subject for subject in results.subjects} if results else {}
    tasks = [*(subject.task for subject in graded.values()), *recording.tasks]
    screen = Screen(shutil.get_terminal_size((100, 24)).columns, printable, sys.stdout.isatty())
    if args.list:
        print(screen.block(task.id for task in tasks))
        return 0

    if args.id is None:
        task = most_instructive(results) if results else tasks[0]
        say(f"Showing one of {len(tasks)} functions; `suitesmith demo --list` has the others.")
    else:
        task = find(args.id, tasks)
    if results and task.id in graded:
        subject, levels = graded[task.id], results.levels
    else:
        say(f"The replies are {recording.model}'s, recorded. The harness runs now.")
        with Runner(Sandbox(enabled=not args.no_sandbox)) as runner:
            subject, levels = grade_example(runner, task, recording.replies[task.id]), [*LEVELS]

    if args.harness and args.harness not in levels:
        raise InputError(f"the run was not graded at level {args.harness}")
    level = args.harness or ("repair" if "repair" in levels or not levels else levels[0])
    print(walk(subject, level, screen))
    return 0
