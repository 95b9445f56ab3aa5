"""Aliasing the imported names that pytest would mistake for tests or hooks."""

import ast

from suitesmith.runner.pytest_settings import PytestSettings
from suitesmith.suites.script import Script

_HOOKS = {
    *("setup_module", "teardown_module", "setUpModule", "tearDownModule"),
    *("setup_function", "teardown_function", "pytestmark", "pytest_plugins"),
    "pytest_generate_tests",
}


def hidden_from_pytest(
    imports: list[str], code: str, settings: PytestSettings
) -> tuple[list[str], str]:
    """Alias each name that pytest would collect: `from lab import test_flag as lab_test_flag`."""

    def is_special(name: str) -> bool:
        return name in _HOOKS or settings.is_test_function(name) or settings.is_test_class(name)

    aliases, statements = {}, []
    for statement in imports:
        match statement.split():
            case ["from", module, "import", name] if is_special(name):
                owner = module.rpartition(".")[2]
                prefixed = owner.title() + name if name[0].isupper() else f"{owner}_{name}"
                aliases[name] = f"_{name}_" if is_special(prefixed) else prefixed
                statement += f" as {aliases[name]}"
        statements.append(statement)
    if not aliases:
        return imports, code
    script = Script(code)
    for node in ast.walk(script.tree):
        if isinstance(node, ast.Name) and node.id in aliases:
            script.replace(node, aliases[node.id])
    return statements, script.edited()
