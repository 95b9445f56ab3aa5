"""Write a pytest file for a module's public functions and classes.

A search finds inputs that reach each branch and tell small changes of the code (mutants) from the
code itself. Their real results become the expected values, so read the file before you merge it:
it records what the code does now. The code runs confined, in a copy of your project.

  suitesmith write src/shop/cart.py --out tests/test_cart.py
  suitesmith write src/shop/cart.py::Cart --out tests/test_cart.py --append
  suitesmith write src/shop --since main --out tests --append

It needs no model and no network. With --model, a model writes the file from the documented
behaviour, and the search comes last. Code leaves this machine only if you name an --endpoint.
Words after `--` go to pytest, for the runs of your existing tests.
"""

import argparse
import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from suitesmith.cli.options import add_python_option, add_runner_options, sandbox_from
from suitesmith.cli.terminal import printable
from suitesmith.cli.write_model import add_model_options, author_from
from suitesmith.errors import HarnessError, InputError
from suitesmith.progress import counted, say, track
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import Each, Runner, run_each
from suitesmith.runner.project import path_in, task_for
from suitesmith.sandbox import Sandbox
from suitesmith.score import Scope, SourceSpec, open_project, source_files
from suitesmith.score.scoring import unaccepted_mutants
from suitesmith.score.settings import OpenedProject, workers_for
from suitesmith.score.sources import source_of_mutant
from suitesmith.write import WriteRequest, Written
from suitesmith.write.destination import Destination, destinations
from suitesmith.write.searching import Progress, Searched, search_module
from suitesmith.write.suite import write_suite
from suitesmith.write.summary import summarise

if TYPE_CHECKING:
    from suitesmith.synthesis.authoring import Author, SuiteDraft

_SCRIPTS = ("__main__.py", "setup.py", "noxfile.py")
"""Files to skip when the source is a folder, because importing a script runs it."""


class _Job(NamedTuple):
    """The work on one module. Each step fills in more of the optional fields."""

    task: Task
    out: Destination
    request: WriteRequest
    searched: Searched | None = None
    draft: "SuiteDraft | None" = None
    findings: Sequence[str] = ()
    """Lines about the model's draft, printed before the summary."""
    written: Written | None = None
    error: str = ""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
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
    parser.add_argument(
        "--since", metavar="REV", help="only for the survivors in what has changed since then"
    )
    parser.add_argument(
        "--mutant", action="append", default=[], metavar="ID", help="only for this survivor"
    )
    saving = parser.add_mutually_exclusive_group()
    saving.add_argument("--append", action="store_true", help="add to the end of files that exist")
    saving.add_argument("--force", action="store_true", help="replace files that exist")
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same file")
    parser.add_argument(
        "--budget",
        type=float,
        metavar="SECONDS",
        help="wall clock for each module's search and its checks; with --model, 0 leaves it out",
    )
    add_python_option(parser)
    add_model_options(parser)
    add_runner_options(parser)


def run(args: argparse.Namespace) -> int:
    is_model_alone = args.budget == 0 and args.model
    if args.budget is not None and not (is_model_alone or 0 < args.budget < math.inf):
        raise InputError(f"--budget must be a number of seconds above 0, not {args.budget}")
    sources = _sources(args)
    opened = open_project([source.path for source in sources], args.tests, args.python)
    sandbox = sandbox_from(args, opened.sandbox)
    workers = workers_for(args.workers or opened.settings.workers, sandbox)
    pytest_args = (*opened.settings.pytest_args, *args.pytest_args)
    settings = replace(opened.settings, pytest_args=pytest_args, workers=workers)
    jobs = _jobs(args, sources, opened._replace(settings=settings), sandbox)
    author = author_from(args)
    if not jobs:
        print(f"There is no mutant in what has changed since {printable(args.since)}.")
    # A single module gets all the workers. Several modules run in parallel, with one worker each.
    share = workers if len(jobs) == 1 else 1
    jobs = [job._replace(request=replace(job.request, workers=share)) for job in jobs]
    each = partial(run_each, workers=workers, sandbox=sandbox)
    verbose = len(jobs) == 1
    if author:
        ready = each(partial(_step, partial(_prepare, author.writes_calls), verbose), jobs)
        jobs = _drafted(list(track(ready, "modules", total=len(jobs))), author, each, sandbox)
    done = track(each(partial(_step, _write, verbose), jobs), "modules", total=len(jobs))
    results = [_report(job, end="\n\n" if len(jobs) > 1 else "\n") for job in done]
    return 0 if all(results) else InputError.exit_status


def _sources(args: argparse.Namespace) -> list[SourceSpec]:
    if args.source is None:
        if not args.mutant:
            raise InputError("name a SOURCE, or a mutant with --mutant")
        return list(dict.fromkeys(map(source_of_mutant, args.mutant)))
    file, _, name = args.source.partition("::")
    if name and Path(file).is_dir():
        raise InputError(f"{file} is a folder; `::{name}` needs a file")
    return [SourceSpec(Path(file), name or None)]


def _jobs(
    args: argparse.Namespace, sources: list[SourceSpec], opened: OpenedProject, sandbox: Sandbox
) -> list[_Job]:
    project, tests, settings, _ = opened
    files = [
        f for source in sources for f in source_files(project, source.path, tests, settings.omit)
    ]
    many = len(sources) > 1 or sources[0].path.is_dir()
    if many:
        files = [f for f in files if f.name not in _SCRIPTS and f.stat().st_size]
        if not files:
            raise InputError(f"{sources[0].path} holds only scripts and empty modules")
    tasks = [task_for(project, file, function=sources[0].name) for file in files]
    chosen: dict[str, list[Mutant]] = {}
    if is_targeted := bool(args.since or args.mutant):
        scope = Scope(ids=tuple(args.mutant))
        chosen = unaccepted_mutants(opened, sources, scope, args.since, sandbox)
        tasks = [task for task in tasks if chosen.get(task.path)]
    test_paths = [Path(project.root, test.partition("::")[0]) for test in tests]
    outs = destinations(tasks, args.out, many=many, force=args.force, append=args.append)
    jobs = []
    for task, out in zip(tasks, outs, strict=True):
        out.check(files, test_paths)
        existing = tests or (settings.tests if is_targeted or out.text else None)
        if out.text and existing and not out.is_among([Path(project.root, t) for t in existing]):
            existing = [*existing, str(path_in(project, out.path))]
        request = WriteRequest(
            tests=existing,
            mutants=chosen.get(task.path),
            destination=out.path,
            existing=out.text,
            seed=args.seed,
            budget=args.budget,
            pytest_args=settings.pytest_arguments(),
        )
        jobs.append(_Job(task, out, request))
    return jobs


def _step(
    work: Callable[[Runner, _Job, Progress], dict[str, Any]],
    verbose: bool,
    runner: Runner,
    job: _Job,
) -> _Job:
    """Run `work` and store its result or its error in the job, so that other modules carry on."""

    def progress(message: str) -> None:
        if verbose:
            say(f"{job.task.path}: {message}")

    try:
        return job if job.error else job._replace(**work(runner, job, progress))
    except (InputError, HarnessError) as error:
        return job._replace(error=f"{job.task.path}: {error}")


def _prepare(searches: bool, runner: Runner, job: _Job, progress: Progress) -> dict[str, Any]:
    """Find the mutants for the model's tests to aim at. If `searches`, search for inputs too."""
    request = job.request if searches else replace(job.request, budget=0)
    return {"searched": search_module(runner, job.task, request, progress)}


def _write(runner: Runner, job: _Job, progress: Progress) -> dict[str, Any]:
    if not (job.searched and job.draft):
        return {"written": write_suite(runner, job.task, job.request, progress)}
    from suitesmith.synthesis.authoring import findings, finish_draft

    written, draft = finish_draft(runner, job.searched, job.draft, job.request.budget, progress)
    return {"written": written, "findings": [*findings(draft, written)], "searched": None}


def _drafted(jobs: Sequence[_Job], author: "Author", each: Each, sandbox: Sandbox) -> list[_Job]:
    drafts = iter(author.draft([job.searched for job in jobs if job.searched], each, sandbox))
    jobs = [job._replace(draft=next(drafts)) if job.searched else job for job in jobs]
    for job in jobs:
        if job.draft:
            say(f"{job.task.path}: {job.draft.note}")
    return jobs


def _report(job: _Job, end: str) -> bool:
    """Save the module's tests and print its summary. False if something went wrong."""
    if not (written := job.written):
        say(f"suitesmith: {job.error}")
        return False
    print(*map(printable, (*job.findings, *summarise(job.task, written))), sep="\n")
    if written.suite:
        job.out.save(written.suite)
        cases = counted(written.cases, "case")
        print(f"{'Added' if job.out.text else 'Wrote'} {cases} to {job.out.path}.", end=end)
    elif job.request.tests is None:
        print(f"Did not write {job.out.path}: there is no test to write.", end=end)
    else:
        print(f"Did not write {job.out.path}: no case kills what the existing tests miss.", end=end)
    for name, fault in written.faults.items():
        cause = fault.strip().rpartition("\n")[2]
        say(f"suitesmith: a fault of ours stopped the search of {name}: {cause}")
    if written.is_interrupted:
        raise KeyboardInterrupt
    return not written.faults
