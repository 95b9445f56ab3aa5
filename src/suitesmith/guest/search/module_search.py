"""The search's entry point: a pytest plugin that takes the place of one test's body.

So the search runs as the file that it writes will: after each conftest.py, within the autouse
fixtures, and under the project's plugins. `search/finding.py` on the host describes the payload.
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
from .analysis import Analysis
from .examples import find_examples
from .importing import ImportWatch
from .supervising import run_all
from .testable_search import TestableSearch


def plugin(payload: dict[str, Any], emit: Callable[[object], None]) -> object:
    watch = ImportWatch(payload["private"], payload["granted"])

    class Search:
        # A project's time limit is meant for one test, and this one is the whole search.
        def pytest_itemcollected(self, item: pytest.Item) -> None:
            if item.config.pluginmanager.hasplugin("timeout"):
                item.add_marker(pytest.mark.timeout(0), append=False)

        @pytest.hookimpl(tryfirst=True)
        def pytest_pyfunc_call(self) -> bool:
            faulthandler.cancel_dump_traceback_later()  # That is pytest's own time limit.
            watch.stop()
            budget.install()
            try:
                with warnings.catch_warnings(action="ignore"):
                    emit(_next_batch(Analysis(payload, watch)))
            except Exception:
                fault = traceback.format_exc(limit=-4)
                emit({"reports": [{"name": payload["module"], "fault": fault}]})
            return True

    return Search()


def _next_batch(analysis: Analysis) -> dict[str, Any]:
    """Search some testables from number `start` on, side by side, and say where to go on."""
    payload, module = analysis.payload, analysis.classes.project.module
    batch, following = analysis.ownership.batch(
        payload["start"], payload["batch"], set(payload["achieved"]), payload["kills_only"]
    )
    texts = payload["suites"] if batch else []
    examples = list(find_examples(analysis.tree, texts, analysis.everything, module))
    jobs = [functools.partial(TestableSearch(analysis, goals).run, examples) for goals in batch]
    reports = run_all(jobs, os.path.realpath(tempfile.mkdtemp()), payload["workers"])
    for goals, report in zip(batch, reports, strict=True):
        report.update(name=goals.testable.name, line=goals.testable.nodes[0].lineno)
    return {"reports": reports, "following": following, "total": len(analysis.testables)}
