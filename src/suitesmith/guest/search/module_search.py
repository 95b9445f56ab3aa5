"""The search's entry point: a pytest plugin that replaces the body of one test.

The search thus runs under the same conftest.py files, autouse fixtures and plugins as the tests
that it writes. The plugin's payload is a `protocol.Batch`.
"""

import faulthandler
import functools
import os
import tempfile
import traceback
import warnings
from collections.abc import Callable
from typing import Any

import pytest

from .. import budget
from ..protocol import Batch, Options
from .analysis import Analysis
from .infer.examples import find_examples
from .run.importing import ImportWatch
from .run.supervising import run_all
from .testable_search import TestableSearch

_BATCH = 12
"""The most testables in one batch. Later batches skip the goals that earlier ones achieved."""


def plugin(payload: dict[str, Any], emit: Callable[[object], None]) -> object:
    payload["options"] = Options(**payload["options"])
    request = Batch(**payload)
    watch = ImportWatch(request.options.private, request.granted)

    class Search:
        # Disable pytest-timeout: its limit is meant for one test, not for a whole search.
        def pytest_itemcollected(self, item: pytest.Item) -> None:
            if item.config.pluginmanager.hasplugin("timeout"):
                item.add_marker(pytest.mark.timeout(0), append=False)

        @pytest.hookimpl(tryfirst=True)
        def pytest_pyfunc_call(self) -> bool:
            faulthandler.cancel_dump_traceback_later()  # Cancel `faulthandler_timeout` too.
            watch.stop()
            budget.install()
            try:
                with warnings.catch_warnings(action="ignore"):
                    emit(_next_batch(Analysis(request, watch)))
            except Exception:
                fault = traceback.format_exc(limit=-4)
                emit({"reports": [{"name": request.module, "fault": fault}]})
            return True

    return Search()


def _next_batch(analysis: Analysis) -> dict[str, Any]:
    """Search one batch in parallel. Return its reports, and where the next batch starts."""
    request, options, module = analysis.request, analysis.options, analysis.classes.project.module
    batch, following = analysis.ownership.batch(
        request.start, _BATCH, set(request.achieved), options
    )
    texts = options.suites if batch else []
    examples = list(find_examples(analysis.tree, texts, analysis.everything, module))
    jobs = [functools.partial(TestableSearch(analysis, goals).run, examples) for goals in batch]
    reports = run_all(
        jobs, os.path.realpath(tempfile.mkdtemp()), options.workers, analysis.deadline
    )
    for goals, report in zip(batch, reports, strict=True):
        report.update(name=goals.testable.name, line=goals.testable.nodes[0].lineno)
    return {"reports": reports, "following": following, "total": len(analysis.testables)}
