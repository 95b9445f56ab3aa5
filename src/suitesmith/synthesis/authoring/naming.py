"""Renaming tests: `test_...` in a draft, and the project's `python_functions` style once saved."""

from collections.abc import Callable

from suitesmith.runner.pytest_settings import PytestSettings
from suitesmith.suites.script import Script
from suitesmith.suites.syntax import Function, statements


def with_test_prefix(suite: str, settings: PytestSettings) -> str:
    """Give every test the `test_` prefix: `should_add` -> `test_should_add`."""

    def plain_name(name: str) -> str:
        is_other = settings.is_test_function(name) and not name.startswith("test")
        return f"test_{name}" if is_other else name

    return _renamed(suite, plain_name)


def collectable(suite: str, settings: PytestSettings) -> str:
    """Rename tests to the project's style: `test_add` or `test_should_add` -> `should_add`."""
    return _renamed(suite, lambda name: collectable_name(name, settings))


def collectable_name(name: str, settings: PytestSettings) -> str:
    if not name.startswith("test") or settings.is_test_function(name):
        return name
    rest = name.removeprefix("test_")
    return rest if settings.is_test_function(rest) else settings.test_name(name)


def _renamed(suite: str, new_name: Callable[[str], str]) -> str:
    script = Script(suite)
    for node in statements(script.tree.body):
        if isinstance(node, Function) and new_name(node.name) != node.name:
            script.rename(node, new_name(node.name))
    return script.edited() if script.has_edits else suite
