"""A pytest plugin that reports which lines and branches of one module a suite reaches."""

import contextlib
import io
import json
import os
import re
import tempfile
from collections.abc import Callable

import coverage
import pytest


def plugin(path: str, emit: Callable[[object], None]) -> object:
    """`path` is the module's file, relative to the working folder."""
    path = os.path.abspath(path)
    with open(path, "rb") as module:
        source = module.read()
    tracer = coverage.Coverage(data_file=None, config_file=False, branch=True, include=[path])
    tracer.set_option("run:disable_warnings", ["no-data-collected", "no-ctracer"])
    tracer.start()

    class Reporter:
        @pytest.hookimpl(trylast=True)
        def pytest_runtest_teardown(self, nextitem: pytest.Item | None) -> None:
            if nextitem is not None:
                return
            tracer.stop()
            file = _report(tracer, path, source)
            emit({key: file[key] for key in file if key.endswith(("_lines", "_branches"))})

    return Reporter()


def _report(tracer: coverage.Coverage, path: str, source: bytes) -> dict[str, object]:
    """Report on a copy without leading form feeds, which coverage.py cannot parse."""
    with tempfile.NamedTemporaryFile(suffix=".py", buffering=0) as copy:
        copy.write(re.sub(rb"(?m)^[ \t\f]*\f", b"", source))
        name, data = os.path.realpath(copy.name), tracer.get_data()
        data.add_arcs({name: data.arcs(os.path.realpath(path)) or []})
        with contextlib.redirect_stdout(io.StringIO()) as report:
            tracer.json_report([name], outfile="-", include=[name])
    (file,) = json.loads(report.getvalue())["files"].values()
    return dict(file)
