"""`write` under a project's own pytest settings, and on names that mean something to pytest."""

import pytest

from suitesmith.cli import main

DOUBLE = "def double(n: int) -> int:\n    return n * 2\n"


def test_files_and_tests_are_named_as_the_project_names_them(written, passes):
    settings = "[pytest]\npythonpath = .\npython_functions = it_*\npython_files = *_spec.py\n"
    root, _ = written({"m.py": DOUBLE, "pytest.ini": settings, "specs/.keep": ""}, "--out", "specs")
    assert "def it_double" in (root / "specs/m_spec.py").read_text()
    passes(root)


def test_names_that_pytest_would_collect_or_call_are_imported_under_others(written, passes):
    source = """
        class TestTube:
            def __init__(self, ml: int):
                self.ml = ml + 1
        def test_bit(n: int): return n & 1
        def teardown_module(name: str): return name + " gone"
        def setup_function(name: str): return name + " ready"
        """
    root, suite = written({"m.py": source})
    for call in ("MTestTube(", "m_test_bit(", "m_teardown_module(", "m_setup_function("):
        assert call in suite
    passes(root)


def test_a_time_limit_for_tests_does_not_end_the_search(written):
    settings = "[pytest]\nfaulthandler_timeout = 1\nfaulthandler_exit_on_timeout = true\n"
    slow = "def double(n: int):\n    return sum(range(300_000)) and n * 2 if n > 5 else n\n"
    _, suite = written({"m.py": slow, "pytest.ini": settings}, "--budget", "3")
    assert "double(" in suite


@pytest.mark.parametrize(
    "skip", ['pytest.importorskip("no_such_library")', "pytestmark = pytest.mark.skip"]
)
def test_nothing_is_appended_to_a_skipped_file(make_project, monkeypatch, capsys, skip):
    text = f"import pytest\n{skip}\ndef test_it(): pass\n"
    monkeypatch.chdir(root := make_project({"m.py": DOUBLE, "test_m.py": text}))
    assert main(["write", "m.py", "--out", "test_m.py", "--append"]) == 2
    assert "pytest skips or deselects all of test_m.py" in capsys.readouterr().err
    assert (root / "test_m.py").read_text() == text
