"""Finding and running the tests that need no pytest machinery, only a call of the function."""

import inspect
import sys
from collections.abc import Sequence
from typing import Any

import pytest

from .session import describe

_PROTOCOL = (
    *("pytest_runtest_protocol", "pytest_runtest_setup", "pytest_runtest_call"),
    *("pytest_runtest_teardown", "pytest_runtest_makereport", "pytest_pyfunc_call"),
)
_HARMLESS_PLUGINS = (
    *("_pytest.", "_hypothesis_pytestplugin", "anyio.", "pytest_asyncio.", "pytest_cov.", "xdist."),
    __name__.partition(".")[0],
)
"""Plugins that leave the outcome of a plain function alone."""


def plain_items(items: Sequence[Any]) -> set[pytest.Item]:
    """The tests with no fixture, no mark but `parametrize`, and no set-up."""
    if not items or not _allows_plain_calls(items[0].config):
        return set()
    # By test function, since its parametrized cases differ only in their own marks.
    functions: dict[object, bool] = {}
    found: set[pytest.Item] = set()
    for item in items:
        if type(item) is pytest.Function and all(map(_is_plain_table, item.own_markers)):
            if (key := (item.parent, item.originalname)) not in functions:
                functions[key] = _is_plain(item)
            if functions[key]:
                found.add(item)
    return found


def _allows_plain_calls(config: pytest.Config) -> bool:
    if config.getini("filterwarnings") or config.getoption("pythonwarnings", None):
        return False
    hooks = (hook for name in _PROTOCOL for hook in getattr(config.hook, name).get_hookimpls())
    return all(hook.function.__module__.startswith(_HARMLESS_PLUGINS) for hook in hooks)


def _is_plain(item: Any) -> bool:
    package = sys.modules.get(item.module.__package__)
    return (
        set(item.fixturenames) == set(parameters(item))
        and all(map(_is_plain_table, item.iter_markers()))
        and not any(map(_is_real_fixture, item._fixtureinfo.name2fixturedefs.values()))
        and not _is_special(item.function)
        and not {"setup_module", "setUpModule"} & set(dir(package))
    )


def parameters(item: Any) -> dict[str, Any]:
    return dict(item.callspec.params) if hasattr(item, "callspec") else {}


def _is_plain_table(mark: pytest.Mark) -> bool:
    return mark.name == "parametrize" and len(mark.args) <= 2 and not mark.kwargs.get("indirect")


def _is_real_fixture(definitions: Any) -> bool:
    """False for the pseudo-fixtures through which pytest passes parameters."""
    return not definitions[-1].func.__module__.startswith("_pytest.python")


def _is_special(function: Any) -> bool:
    return (
        hasattr(function, "hypothesis")
        or inspect.iscoroutinefunction(function)
        or inspect.isasyncgenfunction(function)
    )


def failure_of(test: Any, arguments: dict[str, Any]) -> str:
    """Call `test`, and describe its failure. Empty if it passes."""
    try:
        return "it returned an awaitable" if inspect.isawaitable(test(**arguments)) else ""
    except (pytest.skip.Exception, pytest.xfail.Exception):
        return ""
    except (KeyboardInterrupt, pytest.exit.Exception):
        raise SystemExit from None  # These end a plain run as well.
    except BaseException as error:
        return describe(error)
