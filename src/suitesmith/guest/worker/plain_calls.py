"""Finding and calling *plain* tests, for which pytest does nothing but call the function.

A plain test has no mark except `parametrize`, and no function-scoped or parametrized fixture.
"""

import inspect
import sys
from collections.abc import Sequence
from typing import Any

import pytest

from .session import describe

_PER_TEST_HOOKS = (
    *("pytest_runtest_protocol", "pytest_runtest_setup", "pytest_runtest_call"),
    *("pytest_runtest_teardown", "pytest_runtest_makereport", "pytest_pyfunc_call"),
    *("pytest_runtest_logstart", "pytest_runtest_logreport", "pytest_runtest_logfinish"),
    *("pytest_fixture_setup", "pytest_fixture_post_finalizer"),
)
_HARMLESS_PLUGINS = (
    *("_pytest.", "_hypothesis_pytestplugin", "anyio.", "pytest_asyncio.", "pytest_cov.", "xdist."),
    "huggingface_hub.",
    __name__.partition(".")[0],
)
"""Module prefixes of the plugins whose hooks don't affect the outcome of a plain test."""


class SharedFixtures:
    """Finds which tests are plain, and which class, module or session fixtures each uses."""

    def __init__(self, config: pytest.Config) -> None:
        hooks = (
            hook for name in _PER_TEST_HOOKS for hook in getattr(config.hook, name).get_hookimpls()
        )
        modules = (getattr(hook.function, "__module__", None) or "" for hook in hooks)
        self._plugins_are_harmless = all(name.startswith(_HARMLESS_PLUGINS) for name in modules)
        self._by_function: dict[object, set[str] | None] = {}

    def of(self, item: Any) -> set[str] | None:
        """The names of the class, module or session fixtures of `item`. None unless it is plain."""
        if type(item) is not pytest.Function or not self._plugins_are_harmless:
            return None
        if any(mark.name != "parametrize" for mark in item.own_markers):
            return None
        # The parametrized cases of a function differ only in their own marks.
        if (function := (item.parent, item.originalname)) not in self._by_function:
            self._by_function[function] = _shared_fixtures(item)
        return self._by_function[function]


def _shared_fixtures(item: Any) -> set[str] | None:
    if _is_async_or_hypothesis(item.function) or any(
        m.name != "parametrize" for m in item.iter_markers()
    ):
        return None
    info, given = item._fixtureinfo, parameters(item)
    definitions = {name: found[-1] for name, found in info.name2fixturedefs.items()}
    if "request" in info.argnames or not given.keys() <= definitions.keys():
        return None
    for name, definition in definitions.items():
        is_function_scoped = definition.scope == "function"
        # pytest passes each parameter through a pseudo-fixture.
        is_parameter = (
            is_function_scoped and definition.func.__name__ == "get_direct_param_fixture_func"
        )
        if not is_parameter and (is_function_scoped or name in given):
            return None
    return definitions.keys() - given.keys()


def need_no_pytest(items: Sequence[Any]) -> bool:
    """Whether all `items` are plain and have no fixture, set-up or warning filter."""
    config = items[0].config
    if config.getini("filterwarnings") or config.getoption("pythonwarnings", None):
        return False
    fixtures = SharedFixtures(config)
    if any(fixtures.of(item) != set() for item in items):
        return False
    packages = {sys.modules.get(item.module.__package__) for item in items}
    return not any({"setup_module", "setUpModule"} & set(dir(package)) for package in packages)


def parameters(item: Any) -> dict[str, Any]:
    return dict(item.callspec.params) if hasattr(item, "callspec") else {}


def _is_async_or_hypothesis(function: Any) -> bool:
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
