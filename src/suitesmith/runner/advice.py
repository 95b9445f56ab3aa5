"""Explaining why tests that pass under the user's pytest fail, or are skipped, in the sandbox."""

import os
import re
import sys
from collections import defaultdict
from pathlib import Path

from suitesmith.progress import first_few
from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Project
from suitesmith.sandbox import Sandbox
from suitesmith.sandbox.editable import Editables

_IMPORT_FAILURE = re.compile(r"ImportError|ModuleNotFoundError|No module named")
_DJANGO_FAILURE = re.compile(r"ImproperlyConfigured|AppRegistryNotReady|DJANGO_SETTINGS_MODULE")
_PYTEST_VARIABLES = ("PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD")
_MAX_NAMED_TESTS = 3


def advice_on(failures: str, project: Project, sandbox: Sandbox) -> list[str]:
    """Suggest fixes for the error messages in `failures`."""
    hints = sandbox.advice(failures).splitlines()
    if _IMPORT_FAILURE.search(failures):
        hints.append(f"The interpreter was {_python(project)}. Name another with --python.")
    if _DJANGO_FAILURE.search(failures):
        hints += _pytest_django_advice(project) or [
            "Set DJANGO_SETTINGS_MODULE in pytest's settings, or pass your variable with "
            "--allow-env DJANGO_SETTINGS_MODULE."
        ]
    return hints


def django_advice(project: Project) -> list[str]:
    """Suggest pytest-django, if this is a Django project and its environment lacks the plugin."""
    is_django = any(Path(project.root, folder, "manage.py").exists() for folder in (".", "src"))
    return _pytest_django_advice(project) if is_django else []


def _pytest_django_advice(project: Project) -> list[str]:
    folders = Editables(_python(project)).site_folders
    if any((folder / "pytest_django").exists() for folder in folders):
        return []
    return [
        f"Tests run under pytest, and Django's need pytest-django, which {_python(project)} lacks. "
        "Install it, and set DJANGO_SETTINGS_MODULE in pytest's settings."
    ]


def withheld_variables(run: SuiteRun, sandbox: Sandbox) -> list[str]:
    """Suggest `--allow-env` for each hidden variable that a failed or skipped test looked up."""
    withheld = os.environ.keys() - sandbox.env
    tests: defaultdict[str, list[str]] = defaultdict(list)
    for test, names in run.unset_variables.items():
        for name in sorted(withheld.intersection(names)):
            tests[name].append(test)
    outcome = "did not pass" if run.reason else "skipped"
    notes = [
        f"{outcome}, perhaps because tests can't see your variable {name}: "
        f"{first_few(named, _MAX_NAMED_TESTS)}. "
        f"Pass it with --allow-env {name}."
        for name, named in tests.items()
    ]
    return notes + [
        f"pytest can't see your variable {name}. Pass it with --allow-env {name}."
        for name in _PYTEST_VARIABLES
        if name in withheld
    ]


def baseline_notes(run: SuiteRun, sandbox: Sandbox) -> list[str]:
    """List the warnings to report about a baseline that passed."""
    notes = withheld_variables(run, sandbox)
    if run.ending_problem:
        notes.append(
            "failures after the last test don't count as kills, since the unmutated run does not "
            f"end cleanly either: {run.ending_problem}"
        )
    return notes


def _python(project: Project) -> str:
    return project.python or sys.executable
