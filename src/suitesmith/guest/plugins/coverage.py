"""A pytest plugin that reports which lines and branches of one module a suite reaches."""

import contextlib
import io
import json
import os
from collections.abc import Callable

import coverage
import pytest


def plugin(path: str, emit: Callable[[object], None]) -> object:
    """`path` is the module's file, relative to the working folder."""
    path = os.path.abspath(path)
    tracer = coverage.Coverage(data_file=None, config_file=False, branch=True, include=[path])
    tracer.set_option("run:disable_warnings", ["no-data-collected", "no-ctracer"])
    tracer.start()

    class Reporter:
        @pytest.hookimpl(trylast=True)
        def pytest_runtest_teardown(self, nextitem: pytest.Item | None) -> None:
            if nextitem is not None:
                return
            tracer.stop()
            tracer.get_data().add_arcs({})  # So that a module never imported has its branches too.
            with contextlib.redirect_stdout(io.StringIO()) as report:
                tracer.json_report([path], outfile="-")
            (file,) = json.loads(report.getvalue())["files"].values()
            emit({key: file[key] for key in file if key.endswith(("_lines", "_branches"))})

    return Reporter()
