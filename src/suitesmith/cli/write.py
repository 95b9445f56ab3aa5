"""Write a pytest file for a module's public functions and classes.

A search finds inputs that reach each branch and tell small changes of the code (mutants) from the
code itself. Their real results become the expected values, so read the file before you merge it:
it records what the code does now. The code runs confined, in a copy of your project.

  suitesmith write src/shop/cart.py --out tests/test_cart.py
  suitesmith write src/shop/cart.py::Cart --tests tests --out tests/test_cart_more.py
  suitesmith write src/shop --out tests/generated

It needs no model and no network. With --model, a model drafts tests first, and the search adds
what they miss. Code leaves this machine only if you name an --endpoint.
"""

import argparse
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from suitesmith.cli.options import add_runner_options, sandbox_from
from suitesmith.cli.terminal import printable
from suitesmith.errors import HarnessError, InputError
from suitesmith.progress import say, track
from suitesmith.records.files import atomic_write
from suitesmith.records.grade import Change
from suitesmith.records.outputs import check_test_output
from suitesmith.records.task import Task
from suitesmith.runner import Runner, run_each
from suitesmith.runner.project import task_for
from suitesmith.sandbox import Sandbox
from suitesmith.score import open_project, source_files
from suitesmith.write import Written, write_suite
from suitesmith.write.placement import file_name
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
        "--budget",
        type=float,
        metavar="SECONDS",
        help="search each module for at most about this long: more time may kill more mutants",
    )
    parser.add_argument(
        "--python", help="the project's interpreter (default: the active environment, or .venv)"
    )
    model = parser.add_argument_group("model")
    model.add_argument("--model", help="a Hub id, a folder, an adapter, or a name at --endpoint")
    model.add_argument(
        "--endpoint", metavar="URL", help="an OpenAI-compatible server; key: $SUITESMITH_API_KEY"
    )
    model.add_argument(
        "--draft",
        choices=["auto", "calls", "file"],
        default="auto",
        help="ask for calls only, or for a whole file (default: calls from a small local model)",
    )
    model.add_argument(
        "--rounds", type=int, choices=range(6), help="repairs of a whole file (default: 5)"
    )
    model.add_argument(
        "--max-tokens",
        type=int,
        metavar="N",
        help="for one reply (default: 4096 a file, 64 a call)",
    )
    model.add_argument(
        "--device", choices=["auto", "cpu", "cuda", "mps"], default="auto", help="for a local model"
    )
    model.add_argument(
        "--field",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="add to each request to --endpoint; VALUE is JSON or text, and null removes a setting",
    )
    add_runner_options(parser)


def run(args: argparse.Namespace) -> int:
    _check_options(args)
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
    # One module has all the cores; several have one each.
    settings_for_all = {"tests": tests, "seed": args.seed, "budget": args.budget}
    settings_for_all |= {"workers": workers} if len(jobs) == 1 else {"workers": 1}
    write = partial(_write, settings_for_all, len(jobs) == 1)
    results = run_each(write, jobs, workers=workers, sandbox=sandbox)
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
            for name, fault in result.faults.items():
                cause = fault.strip().rpartition("\n")[2]
                say(f"suitesmith: a fault of ours stopped the search of {name}: {cause}")
                failed += 1
    return InputError.exit_status if failed else 0


def _check_options(args: argparse.Namespace) -> None:
    if args.budget is not None and not 0 < args.budget < math.inf:
        raise InputError(f"--budget must be a number of seconds above 0, not {args.budget}")
    for option in ("endpoint", "field", "max_tokens", "draft", "device"):
        if getattr(args, option) not in (None, [], "auto") and not args.model:
            raise InputError(f"--{option.replace('_', '-')} needs --model")


def _jobs(tasks: Sequence[Task], out: Path, *, many: bool) -> list[_Job]:
    if not many and not out.is_dir():
        if out.suffix != ".py":
            raise InputError(f"--out {out} must end in .py, or be a folder that exists")
        return [_Job(tasks[0], out)]
    if out.suffix == ".py" or out.is_file():
        raise InputError(f"--out {out} must be a folder: each module gets a file of its own")
    jobs: dict[str, _Job] = {}
    for task in tasks:
        name = file_name(task, out, jobs.keys())
        jobs[name] = _Job(task, out / name)
    return list(jobs.values())


def _check_destination(out: Path, sources: list[Path], tests: list[Path], *, force: bool) -> None:
    check_test_output(out, force=True, inputs=sources)
    if out.exists() and any(out.resolve().is_relative_to(path.resolve()) for path in tests):
        raise InputError(f"{out} is among --tests, and its tests would be lost; name a new file")
    check_test_output(out, force=force)


def _drafted(
    jobs: list[_Job], args: argparse.Namespace, sandbox: Sandbox, workers: int | None
) -> list[_Job]:
    from suitesmith.synthesis.drafting import ModelOptions, draft_tests

    options = ModelOptions(
        args.model,
        endpoint=args.endpoint,
        device=args.device,
        fields=args.field,
        form=args.draft,
        rounds=args.rounds,
        max_tokens=args.max_tokens,
    )
    each = partial(run_each, workers=workers, sandbox=sandbox)
    drafts = draft_tests([job.task for job in jobs], options, each, sandbox)
    for job, draft in zip(jobs, drafts, strict=True):
        say(f"{job.task.path}: {draft.note}")
    return [
        job._replace(draft=d.suite, changes=d.changes) for job, d in zip(jobs, drafts, strict=True)
    ]


def _write(settings: dict[str, Any], verbose: bool, runner: Runner, job: _Job) -> Written | str:
    """The module's tests, or what went wrong: one bad module doesn't stop the rest."""

    def progress(message: str) -> None:
        if verbose:
            say(f"{job.task.path}: {message}")

    try:
        return write_suite(
            runner, job.task, draft=job.draft, destination=job.out, progress=progress, **settings
        )
    except (InputError, HarnessError) as error:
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
