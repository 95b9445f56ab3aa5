"""Write a pytest file for a module's public functions and classes.

A search finds inputs that reach each branch and tell small changes of the code (mutants) from the
code itself. Their real results become the expected values, so read the file before you merge it:
it records what the code does now. The code runs confined, in a copy of your project.

  suitesmith write src/shop/cart.py --out tests/test_cart.py
  suitesmith write src/shop/cart.py::Cart --tests tests --out tests/test_cart_more.py
  suitesmith write src/shop --out tests/generated

It needs no model and no network. With --model, a model drafts and debugs a file first, and the
search adds what that misses. Code leaves this machine only if you name an --endpoint.
"""

import argparse
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from suitesmith.cli.options import add_runner_options, sandbox_from
from suitesmith.cli.terminal import printable
from suitesmith.errors import InputError
from suitesmith.mutants import mutate
from suitesmith.progress import say, track
from suitesmith.records.files import atomic_write
from suitesmith.records.grade import Change
from suitesmith.records.task import Task
from suitesmith.runner import Runner, run_each
from suitesmith.runner.project import task_for
from suitesmith.sandbox import Sandbox
from suitesmith.score import open_project, source_files
from suitesmith.write import Written, write_suite
from suitesmith.write.summary import summarise

_SCRIPTS = ("__main__.py", "setup.py", "noxfile.py")
"""Importing one of these runs it."""


class _Job(NamedTuple):
    task: Task
    out: Path
    draft: str = ""
    changes: tuple[Change, ...] = ()


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE[::NAME]",
        help="a Python file, a function or class in it, or a folder",
    )
    parser.add_argument(
        "--out", type=Path, required=True, help="the test file, or a folder for one file a module"
    )
    parser.add_argument(
        "--tests",
        action="extend",
        nargs="+",
        default=[],
        metavar="TESTS",
        help="existing tests: write only cases that kill what these miss",
    )
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same file")
    parser.add_argument(
        "--python", help="the project's interpreter (default: the active environment, or .venv)"
    )
    model = parser.add_argument_group("model")
    model.add_argument("--model", help="a Hub id, a folder, an adapter, or a name at --endpoint")
    model.add_argument(
        "--endpoint", metavar="URL", help="an OpenAI-compatible server; key: $SUITESMITH_API_KEY"
    )
    model.add_argument(
        "--rounds", type=int, choices=range(6), default=5, help="repairs of the draft (default: 5)"
    )
    add_runner_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.endpoint and not args.model:
        raise InputError("--endpoint needs --model, the name that the server knows")
    file, _, name = args.source.partition("::")
    source = Path(file)
    if name and source.is_dir():
        raise InputError(f"{source} is a folder; `::{name}` needs a file")
    project, tests, settings, granted = open_project(source, args.tests, args.python)
    sandbox = sandbox_from(args, granted)
    workers = args.workers or settings.workers

    files = source_files(project, source, tests, settings.omit)
    if source.is_dir():
        files = [file for file in files if file.name not in _SCRIPTS and file.stat().st_size]
    if not files:
        raise InputError(f"{source} holds only scripts and empty modules")
    tasks = [task_for(project, file, function=name or None) for file in files]
    jobs = _jobs(tasks, args.out, many=source.is_dir())
    existing = [Path(project.root, test.partition("::")[0]) for test in tests]
    for job in jobs:
        _check_destination(job.out, files, existing, force=args.force)
    if args.model:
        jobs = _drafted(jobs, args, sandbox, workers)
    if len(jobs) == 1:
        say(f"searching {jobs[0].task.path}")
    results = run_each(partial(_write, tests, args.seed), jobs, workers=workers, sandbox=sandbox)
    failed = 0
    for job, result in zip(jobs, track(results, "modules", total=len(jobs)), strict=True):
        if isinstance(result, str):
            say(f"suitesmith: {result}")
            failed += 1
        else:
            print(*map(printable, summarise(job.task, result, job.changes)), sep="\n")
            print(
                _save(job.out, result, force=args.force, adding=bool(tests)),
                end="\n" * min(len(jobs), 2),
            )
    return InputError.exit_status if failed else 0


def _jobs(tasks: Sequence[Task], out: Path, *, many: bool) -> list[_Job]:
    if not many and not out.is_dir():
        if out.suffix != ".py":
            raise InputError(f"--out {out} must end in .py, or be a folder that exists")
        return [_Job(tasks[0], out)]
    if out.suffix == ".py" or out.is_file():
        raise InputError(f"--out {out} must be a folder: each module gets a file of its own")
    jobs: dict[str, _Job] = {}
    for task in tasks:
        stem = "test_" + (task.module.partition(".")[2] or task.module).replace(".", "_")
        while stem in jobs:
            stem += "_"
        jobs[stem] = _Job(task, out / f"{stem}.py")
    return list(jobs.values())


def _check_destination(out: Path, sources: list[Path], tests: list[Path], *, force: bool) -> None:
    if not os.path.lexists(out):
        folder = next(filter(Path.exists, out.absolute().parents))
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"cannot write {out}: {folder} is not a folder that you may change")
    elif out.exists() and any(map(out.samefile, sources)):
        raise InputError(f"{out} is the code under test")
    elif any(out.resolve().is_relative_to(path.resolve()) for path in tests):
        raise InputError(f"{out} is among --tests, and its tests would be lost; name a new file")
    elif not force:
        raise InputError(f"{out} exists; replace it with --force, or add to it with --tests")


def _drafted(
    jobs: list[_Job], args: argparse.Namespace, sandbox: Sandbox, workers: int | None
) -> list[_Job]:
    from suitesmith.lm.models import open_model
    from suitesmith.synthesis.attempts import evaluate
    from suitesmith.synthesis.loop import debug_files
    from suitesmith.synthesis.settings import LoopSettings

    tasks = [
        job.task for job in jobs if mutate(job.task.source, "default", function=job.task.function)
    ]
    outcomes = debug_files(
        open_model(args.model, endpoint=args.endpoint),
        tasks,
        LoopSettings(rounds=args.rounds, reasoning=False),
        partial(run_each, evaluate, workers=workers, sandbox=sandbox),
    )
    drafts = {}
    for task, outcome in zip(tasks, outcomes, strict=True):
        say(f"{task.path}: the model's file has {_cases(outcome.cases)}; {outcome.stopped}")
        drafts[task] = (outcome.suite, outcome.changes)
    return [_Job(job.task, job.out, *drafts.get(job.task, ())) for job in jobs]


def _write(tests: list[str], seed: int, runner: Runner, job: _Job) -> Written | str:
    """The module's tests, or what is wrong with it: one bad module doesn't stop the rest."""
    try:
        return write_suite(
            runner, job.task, tests=tests, draft=job.draft, seed=seed, destination=job.out
        )
    except InputError as error:
        return f"{job.task.path}: {error}"


def _save(out: Path, written: Written, *, force: bool, adding: bool) -> str:
    if not written.suite:
        why = (
            "no case kills what the existing tests miss" if adding else "there is no test to write"
        )
        return f"Did not write {out}: {why}."
    _check_destination(out, [], [], force=force)  # It may have appeared during the search.
    with atomic_write(out) as file:
        file.write(written.suite.encode())
    return f"Wrote {_cases(written.cases)} to {out}."


def _cases(count: int) -> str:
    return f"{count} case{'s' * (count != 1)}"
