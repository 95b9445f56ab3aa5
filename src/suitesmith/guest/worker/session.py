"""Driving pytest: collect once, then run chosen items without formatting their failures."""

import contextlib
import io
import os
import pathlib
import sys
import traceback
from collections.abc import Callable, Generator, Sequence
from typing import Any, NoReturn

import pytest

_MESSAGE_LENGTH, _TRACEBACK_LENGTH = 2000, 20_000
_HYPOTHESIS_SETTINGS = "_hypothesis_internal_use_settings"
_STANDALONE_OPTIONS = """
-c /dev/null --confcutdir=. --noconftest --capture=sys -p no:cacheprovider -p no:stepwise
-p no:junitxml -p no:doctest -p no:pastebin -p no:faulthandler -p no:debugging -p no:setuponly
-p no:setupplan -p no:legacypath
"""
_WARM_UP_TEST = """
import pytest

@pytest.mark.parametrize("n", [0, "1"])
def test_it(n):
    with pytest.raises(ZeroDivisionError, match="zero"):
        1 / n
"""


def describe(error: BaseException) -> str:
    """Format `error` as `Type: text`, even if its `__str__` raises."""
    try:
        text = str(error)
    except Exception:
        text = ""
    name = type(error).__name__
    return (f"{name}: {text}" if text else name)[:_MESSAGE_LENGTH]


class Session:
    """A pytest plugin that replaces pytest's test loop, so that callers choose what runs."""

    def __init__(self, *, explain: bool) -> None:
        self._options = ["--rootdir=.", *([] if explain else ["--assert=plain"])]
        self._live: pytest.Session | None = None
        self._after_collection: Callable[[], NoReturn] = sys.exit
        self._folder = ""
        self._case: dict[str, Any] = {}
        self.items: list[pytest.Item] = []
        self.errors: list[str] = []
        self.plugins: list[object] = [self]
        """The plugins that every run in a project gets."""
        self.one_file = False
        """Whether tests are named without their file, as `test_a` and not `test_x.py::test_a`."""
        self.left_out: set[str] = set()
        """The names of tests to drop after collection."""
        self.not_collected: set[str] = set()
        """The node ids of classes and functions whose tests are all left out."""
        self.tracebacks = False
        self._stops_at_first_error = False
        self.files_in_traceback: set[str] = set()
        """The files that the last test's exception passed through."""

    def preload(self, serve: Callable[[], NoReturn]) -> NoReturn:
        """Start pytest for tasks that have no project, and call `serve` just before collection."""
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        outer = self

        class Pause:
            @pytest.hookimpl(tryfirst=True)
            def pytest_collection(self, session: pytest.Session) -> None:
                outer._live = session
                reporter = session.config.pluginmanager.get_plugin("terminalreporter")
                session.config.pluginmanager.unregister(reporter)
                outer._warm_up(session)
                serve()

        sys.exit(
            pytest.main([*_STANDALONE_OPTIONS.split(), *self._options], plugins=[self, Pause()])
        )

    def _warm_up(self, session: pytest.Session) -> None:
        """Run a warm-up test, so that no fork pays for pytest's first-time set-up."""
        file = pathlib.Path("test_rehearsal.py")
        file.write_text(_WARM_UP_TEST)
        for item in session.perform_collect([str(file)]):
            self.run(item, None)
        file.unlink()
        del sys.modules[file.stem]

    def collect(
        self, tests: Sequence[str], plugins: Sequence[object], then: Callable[[], NoReturn]
    ) -> NoReturn:
        """Collect `tests` into `items` or fill `errors`, then call `then`, which never returns.

        If collection succeeds, `then` is called from inside `pytest.main`, so it can run the tests.
        """
        self._after_collection, self._folder = then, os.getcwd() + os.sep
        try:
            if self._live:
                for plugin in plugins:
                    self._live.config.pluginmanager.register(plugin)
                self._live.perform_collect(list(tests))
                self.items = list(self._live.items)
            else:
                with contextlib.redirect_stderr(io.StringIO()) as stderr:
                    status = pytest.main(
                        [*self._options, *tests], plugins=[*self.plugins, *plugins]
                    )
                message = stderr.getvalue().strip()[-_MESSAGE_LENGTH:]
                if not self.errors:
                    self._add_error(message or f"pytest stopped with status {int(status)}")
        except BaseException as error:
            self._add_error(describe(error))
        then()

    def stop_at_first_error(self) -> None:
        """Make an error end the collection at once, with no traceback to format."""
        self._stops_at_first_error = True
        collector: Any = pytest.Collector
        collector._repr_failure_py = lambda _, caught, **__: describe(caught.value)

    def _add_error(self, message: str) -> None:
        """Record an error, with paths relative to the project and not to the sandbox's copy."""
        self.errors.append(message.replace(self._folder, ""))

    def name(self, item: pytest.Item) -> str:
        return item.nodeid.partition("::")[2] if self.one_file else item.nodeid

    def run(self, item: pytest.Item, following: pytest.Item | None) -> dict[str, Any]:
        """Run one test. Fixtures that `following` shares stay set up."""
        self._case = {"name": self.name(item), "outcome": "passed"}
        self.files_in_traceback = set()
        if not self.tracebacks:
            vars(item).update(repr_failure=_unformatted, _repr_failure_py=_unformatted)
        try:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        except Exception as error:  # Such as `pytest.exit`, which ends a plain run as well.
            raise SystemExit(describe(error)) from None
        return self._case

    def tear_down_before(self, item: pytest.Item | None) -> None:
        """Tear down the fixtures that were kept for the next test, except those `item` needs."""
        try:
            self.items[0].session._setupstate.teardown_exact(item)
        except BaseException as error:
            raise SystemExit(describe(error)) from None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config
    ) -> Generator[None, Any, Any]:
        # Turn off pytest-cov, which would replace our tracer.
        early_config.known_args_namespace.cov_source = []
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, Any]:
        options = vars(config.option)
        options.update(usepdb=False, trace=False, collectonly=False)
        if "numprocesses" in options:  # pytest-xdist
            options.update(numprocesses=0, dist="no", tx=[])
        if options.get("randomly_seed") == "default":  # Each fork must collect the same order.
            options["randomly_seed"] = 0
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> list[Any] | None:
        if f"{collector.nodeid}::{name}" not in self.not_collected:
            return None
        # pytest stops with an error if it can't find a test that its arguments name.
        return None if any("::" in word for word in collector.config.args) else []

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._add_error(f"pytest failed: {describe(excinfo.value)}")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            lines = str(report.longrepr).splitlines()
            causes = [line[1:].strip() for line in lines if line.startswith("E ")] or lines[-3:]
            self._add_error(f"{report.nodeid}: " + "\n".join(causes)[-_MESSAGE_LENGTH:])
            if self._stops_at_first_error:
                self._after_collection()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> NoReturn:
        self.items = [item for item in session.items if self.name(item) not in self.left_out]
        _silence_terminal(session.config.pluginmanager)
        self._after_collection()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.failed and call.excinfo and "message" not in self._case:
            frames = list(traceback.walk_tb(call.excinfo.tb))
            self.files_in_traceback = {frame.f_code.co_filename for frame, _ in frames}
            lines = [line for frame, line in frames if frame.f_code.co_filename == str(item.path)]
            self._case.update(
                message=describe(call.excinfo.value), line=lines[-1] if lines else None
            )
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self._case["outcome"] = "failed"
            self._case.setdefault("phase", report.when)
            self._case.setdefault("message", str(report.longrepr)[:_MESSAGE_LENGTH])
            if self.tracebacks:
                self._case.setdefault("traceback", str(report.longrepr)[-_TRACEBACK_LENGTH:])
        elif report.skipped and self._case["outcome"] == "passed":
            self._case["outcome"] = "skipped"


def _silence_terminal(plugins: pytest.PytestPluginManager) -> None:
    """Turn off progress dots (a fifth of a fast test's time), but keep the reporter registered."""
    if reporter := plugins.get_plugin("terminalreporter"):
        plugins.unregister(reporter)
        for step in ("logstart", "logreport", "logfinish"):
            setattr(reporter, f"pytest_runtest_{step}", None)
        plugins.register(reporter, "terminalreporter")


def _unformatted(*_: object, **__: object) -> str:
    """Replaces pytest's traceback formatting, which costs more than most tests."""
    return "failed"


def uses_hypothesis(item: pytest.Item) -> bool:
    return getattr(getattr(item, "function", None), "is_hypothesis_test", None) is True


def stop_shrinking(item: pytest.Item) -> None:
    """Stop Hypothesis shrinking, explaining and patching a failure, which take seconds each."""
    test = getattr(item, "function", None)
    if settings := getattr(test, "__dict__", {}).get(_HYPOTHESIS_SETTINGS):
        sys.modules["hypothesis.extra._patching"] = None  # type: ignore[assignment]
        phases = [phase for phase in settings.phases if phase.name not in ("shrink", "explain")]
        vars(test)[_HYPOTHESIS_SETTINGS] = type(settings)(
            settings, phases=phases, report_multiple_bugs=False
        )
