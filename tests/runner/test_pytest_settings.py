from pathlib import Path

import pytest

from suitesmith.runner.pytest_settings import PytestSettings, pytest_settings


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[pytest]\npythonpath = lib 'my code'\n"),
        (".pytest.ini", "[pytest]\r\npythonpath =\r\n  lib\r\n  'my code'\r\n"),
        ("setup.cfg", "[tool:pytest]\npythonpath = lib 'my code'\n"),
        ("pytest.toml", '[pytest]\npythonpath = ["lib", "my code"]\n'),
        ("pyproject.toml", '[tool.pytest]\npythonpath = ["lib", "my code"]\n'),
        ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = \"lib 'my code'\"\n"),
    ],
)
def test_each_file_that_pytest_reads(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    (tmp_path / "conftest.py").write_text("raise SystemExit('this must not run')")
    assert pytest_settings(tmp_path).pythonpath == ("lib", "my code")


def test_the_nearest_file_wins_and_none_above_the_project_counts(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\ntestpaths = outer\n")
    (root := tmp_path / "project/tests").mkdir(parents=True)
    (root / "pytest.ini").write_text("[pytest]\ntestpaths = unit\n")
    assert pytest_settings(root.parent) == PytestSettings()
    assert pytest_settings(root.parent, Path("tests/test_new.py")).testpaths == ("tests/unit",)


def test_broken_settings_are_left_for_pytest_to_report(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.pytest")
    assert pytest_settings(tmp_path) == PytestSettings()


@pytest.mark.parametrize(
    ("patterns", "name"),
    [
        (("should_*",), "should_add"),
        (("it",), "it_add"),
        (("*_spec",), "add_spec"),
        (("[cC]heck_*",), "check_add"),
        (("should_*", "test_*"), "test_add"),
    ],
)
def test_a_test_is_named_so_that_pytest_collects_it(patterns, name):
    assert PytestSettings(python_functions=patterns).test_name("test_add") == name
