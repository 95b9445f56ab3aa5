"""Running a new test file with the project's existing tests, as plain `pytest` would."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.guest.case_names import as_named_in
from suitesmith.records.run import SuiteRun
from suitesmith.runner.project import project_files
from suitesmith.search.assembly import assemble, culprits, without
from suitesmith.search.layout import checks_for_cases
from suitesmith.search.reports import Report
from suitesmith.search.suite_runner import SuiteRunner
from suitesmith.write.appending import appended, names_bound_in
from suitesmith.write.searching import WriteRequest

DRAFT_CLASHES = "The model's tests clash with the existing tests, and were left out."

_SECONDS = 600.0
_MAX_FILES = 8
_NO_TESTS = '"""No test yet."""\n'
_UNCHECKED = "The file passes alone, but could not be run with the existing tests: {}"


def without_clashes(
    suites: SuiteRunner, request: WriteRequest, reports: Sequence[Report], draft: str
) -> tuple[list[Report], str | None]:
    """Drop the cases that fail when run with the existing tests, or make one of those fail.

    Also return a note for the user if the tests could not run together, or `draft` is to blame.
    """
    existing, options = request.existing, list(request.pytest_args)
    path, reports, taken = suites.task.test_path, list(reports), names_bound_in(existing)

    def file_of(some: Sequence[Report]) -> str:
        return appended(existing, assemble(some, draft, taken)[0]) or _NO_TESTS

    if path is None or not assemble(reports, draft)[0]:
        return reports, None
    among, run = _first_run(suites, file_of(reports), request.tests or _related(suites), options)

    if run.reason is None:
        return reports, None
    if "unique basename" in (run.error or "") and path.rpartition("/")[2] in (run.error or ""):
        raise InputError(f"pytest can't collect {path} beside another test file of that name")
    before = suites.run(existing or _NO_TESTS, among=[*among, *options], timeout=_SECONDS)
    if before.reason not in (None, "false_failure", "no_tests"):
        cause = (before.error or before.ending.replace("_", " ")).strip().splitlines()[-1]
        return reports, _UNCHECKED.format(cause)

    def run_with(some: Sequence[Report], paths: Sequence[str] = among) -> SuiteRun:
        return _named_as(
            before, suites.run(file_of(some), among=[*paths, *options], timeout=_SECONDS)
        )

    passed = {case.name for case in before.cases if case.outcome == "passed"}
    run = _named_as(before, run)
    while run.reason:
        if run.reason != "false_failure":
            gone = culprits(reports, lambda some: run_with(some).reason == run.reason)  # noqa: B023
        elif broken := {case.name for case in run.failed} & passed:
            checks = (
                _breaks(broken, paths, run_with) for paths in (_files(run, broken, path), among)
            )
            if not (is_bad := next((check for check in checks if check(reports)), None)):
                passed -= broken  # These tests are flaky: the new file is not the cause.
                continue
            gone = culprits(reports, is_bad)
        else:
            names = (case.name.removeprefix(f"{path}::") for case in run.failed)
            gone = checks_for_cases(assemble(reports, draft, taken)[1], names)
        if not gone:
            break
        reports = without(reports, gone, "its test clashes with the existing tests")
        run = run_with(reports)
    is_draft_harmful = any(c.name in passed or c.name.startswith(f"{path}::") for c in run.failed)
    return reports, DRAFT_CLASHES if is_draft_harmful else None


def _related(suites: SuiteRunner) -> list[str]:
    """List the test files likeliest to clash with the new one; [] (meaning all) if few exist."""
    task, path = suites.task, Path(suites.task.test_path or "")
    if not task.project:
        return []
    files = list(filter(suites.settings.is_test_file, project_files(task.project)))
    if len(files) <= _MAX_FILES:
        return []
    root, name = Path(task.project.root), task.module.rpartition(".")[2].encode()

    def closeness(file: Path) -> tuple[bool, int, bool]:
        mentions = (root / file).read_bytes().count(name) if (root / file).is_file() else 0
        return file.name == path.name, mentions, file.parent == path.parent

    others = sorted((file for file in files if file != path), key=closeness, reverse=True)
    return [str(path), *(str(file) for file in others[:_MAX_FILES] if any(closeness(file)))]


def _first_run(
    suites: SuiteRunner, suite: str, tests: Sequence[str], options: list[str]
) -> tuple[list[str], SuiteRun]:
    """Run the new file with `tests`. Return the paths that collect both, and the run."""
    path = str(suites.task.test_path)
    run = suites.run(suite, among=[*tests, *options], timeout=_SECONDS)
    if run.error or any(case.name.startswith(f"{path}::") for case in run.cases):
        return list(tests), run
    files = dict.fromkeys(case.name.partition("::")[0] for case in run.cases)
    among = [path, *(tests or files)]  # The new file runs first, so that its side effects show.
    return among, suites.run(suite, among=[*among, *options], timeout=_SECONDS)


def _named_as(earlier: SuiteRun, run: SuiteRun) -> SuiteRun:
    """Rename the cases of `run` to match `earlier`, since parameter ids can vary between runs."""
    pairs = zip(run.cases, as_named_in(earlier.names, run.names), strict=True)
    return replace(run, cases=tuple(replace(case, name=name) for case, name in pairs))


def _files(run: SuiteRun, broken: set[str], path: str) -> list[str]:
    """List the new file and the files of the `broken` tests, in the order that they ran."""
    names = (case.name for case in run.cases if case.name in broken or case.name.startswith(path))
    return list(dict.fromkeys(name.partition("::")[0] for name in names))


def _breaks(
    broken: set[str], paths: list[str], run_with: Callable[..., SuiteRun]
) -> Callable[[list[Report]], bool]:
    """Make a predicate: whether some reports make a `broken` test fail when pytest runs `paths`."""
    return lambda some: any(case.name in broken for case in run_with(some, paths).failed)
