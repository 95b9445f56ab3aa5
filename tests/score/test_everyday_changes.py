"""`score --since` on everyday pull requests: which statements it blames, and which it doesn't."""

import json
import os
from pathlib import Path

import pytest

BOOKS, TESTS, CONFTEST = "src/lib/books.py", "tests/test_books.py", "tests/conftest.py"
LIBRARY = {
    "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '--doctest-modules'\n",
    "src/lib/__init__.py": "",
    "src/lib/limits.py": "MOST_LOANS = 4\n",
    BOOKS: '''
        from dataclasses import dataclass
        from functools import cache

        from lib.limits import MOST_LOANS

        @dataclass
        class Loan:
            days: int = 21

        def fine(days):
            return days * 20

        def bill(days):
            amount = fine(days)
            return amount

        def may_borrow(loans):
            return loans < MOST_LOANS

        def code(title):
            """
            >>> code("Emma")
            'emma'
            """
            return title.lower()

        def shelves():
            return dict(top=3, low=8)

        @cache
        def hours():
            return [9, 17]

        def pages(words):
            return words // 250

        def is_thick(pages):
            return pages > 600

        def untested(copies):
            spare = copies - 2
            return spare
        ''',
    "tests/pages.json": "[[1249, 4], [250, 1]]",
    CONFTEST: """
        import pytest

        @pytest.fixture(scope="session")
        def shelves():
            from lib import books
            return books.shelves()
        """,
    "tests/test_loans.py": """
        from lib.books import Loan

        def test_loan():
            assert Loan().days == 21
        """,
    TESTS: """
        import json
        import pytest
        from lib import books
        from lib.books import bill

        ROWS = json.load(open("tests/pages.json"))

        def test_bill():
            assert bill(2) == 40

        @pytest.mark.parametrize("loans, allowed", [(3, True), (4, False)])
        def test_borrow(loans, allowed):
            assert books.may_borrow(loans) is allowed

        def test_top(shelves):
            assert shelves["top"] == 3

        def test_low(shelves):
            assert shelves["low"] == 8

        def test_opens():
            assert books.hours()[0] == 9

        def test_closes():
            assert books.hours()[1] == 17

        def test_pages():
            for words, pages in ROWS:
                assert books.pages(words) == pages

        def test_thick():
            assert books.is_thick(900) is True
        """,
}
FINE, BILL = {"return days * 20"}, {"amount = fine(days)", "return amount"}
LOAN = {"days: int = 21"}
UNTESTED = "def untested(copies):\n    spare = copies - 2\n    return spare\n"
PATCH = "@pytest.fixture(autouse=True)\ndef fake(monkeypatch):\n    monkeypatch.setattr(%s)\n"

RED = {
    "a module is skipped": (
        {"tests/test_loans.py": ("from", "import pytest\npytest.importorskip('absent')\nfrom")},
        LOAN,
    ),
    "a test is shadowed": ({TESTS: ("test_thick", "test_bill")}, FINE | BILL),
    "an import is changed": (
        {TESTS: ("lib.books import bill", "lib.books import fine as bill")},
        BILL,
    ),
    "a doctest is deleted": ({BOOKS: (">>> ", "")}, {"return title.lower()"}),
    "a data file is emptied": ({"tests/pages.json": "[]"}, {"return words // 250"}),
    "a row is removed": (
        {TESTS: (", (4, False)", "")},
        {"MOST_LOANS = 4", "return loans < MOST_LOANS"},
    ),
    "a fixture loses its second user": (
        {TESTS: ("def test_low", "def low")},
        {"return dict(top=3, low=8)"},
    ),
    "a cache loses its second user": ({TESTS: ("[1] == 17", "[1]")}, {"return [9, 17]"}),
    "a callee is no longer reached": ({BOOKS: ("= fine(days)", "= 20 * days")}, FINE),
    "a callee is no longer checked": (
        {BOOKS: ("    return amount", "    amount = days * 20\n    return amount")},
        FINE | {"amount = fine(days)", "amount = days * 20"},
    ),
    "a test file is deleted": ({"tests/test_loans.py": None}, LOAN),
    "a test file loses its name": (
        {"tests/test_loans.py": None, "tests/loans.py": LIBRARY["tests/test_loans.py"]},
        LOAN,
    ),
    "settings deselect a test": (
        {"pyproject.toml": ("modules", 'modules -k "not bill"')},
        FINE | BILL,
    ),
    "conftest ignores a file": (
        {CONFTEST: ("pytest\n\n", "pytest\ncollect_ignore = ['test_loans.py']\n")},
        LOAN,
    ),
    "conftest mocks a callee": (
        {CONFTEST: ("pytest\n\n", "pytest\n" + PATCH % "'lib.books.fine', lambda days: days * 20")},
        FINE,
    ),
    "a module may fail": (
        {"tests/test_loans.py": ("from", "import pytest\npytestmark = pytest.mark.xfail\nfrom")},
        LOAN,
    ),
    "a test returns early": ({TESTS: ("test_bill():", "test_bill():\n    return")}, FINE | BILL),
    "a test copies the constant": (
        {"tests/test_loans.py": ("== 21", "== Loan.days")},
        LOAN,
    ),
    "a caller swallows errors": (
        {
            BOOKS: (
                "    amount = fine(days)",
                "    try:\n        amount = fine(days)\n    finally:\n        return 40",
            )
        },
        FINE | BILL,
    ),
    "a guard takes the tested input": (
        {BOOKS: ("    amount = fine", "    if days:\n        return 40\n    amount = fine")},
        FINE | BILL | {"if days:"},
    ),
    "an old gap is edited": ({BOOKS: ("> 600", "> 700")}, {"return pages > 700"}),
    "an old gap is copied": (
        {BOOKS: ("def untested", "def is_long(pages):\n    return pages > 600\n\ndef untested")},
        {"return pages > 600"},
    ),
    "a variable gives way to another": (
        {BOOKS: ("return spare", "return copies")},
        {"return copies"},
    ),
    "a new module is untracked": ({"src/lib/new.py": "def f(n):\n    del n\n"}, {"del n"}),
}
GREEN = {
    "a file is moved": {
        BOOKS: None,
        "src/lib/stock/titles.py": LIBRARY[BOOKS],
        "src/lib/stock/__init__.py": "",
        TESTS: (
            "lib import books",
            "lib.stock import titles as books",
            "lib.books",
            "lib.stock.titles",
        ),
        CONFTEST: ("lib import books", "lib.stock import titles as books"),
        "tests/test_loans.py": ("lib.books", "lib.stock.titles"),
    },
    "names change": {
        BOOKS: ("is_thick(pages)", "is_big(count)", "pages > ", "count > ", "spare", "left"),
        TESTS: ("is_thick", "is_big", "test_thick", "test_big"),
    },
    "a function moves to another module": {
        BOOKS: (UNTESTED, "from lib.limits import untested\n"),
        "src/lib/limits.py": ("4\n", f"4\n{UNTESTED}"),
    },
    "code is reformatted and annotated": {
        BOOKS: ("pages > 600", "(\n        pages>600  # Heavy.\n    )", "spare =", "spare: int ="),
    },
    "tested code takes over an old gap": {
        BOOKS: (
            "is_thick(pages):",
            "is_thick(pages):\n    return _is_over(pages)\n\ndef _is_over(pages):",
        ),
    },
    "a weak test is edited": {TESTS: ("900", "800")},
    "tests move to another file": {
        "tests/test_loans.py": None,
        "tests/unit/test_loan.py": LIBRARY["tests/test_loans.py"],
    },
    "a stronger test replaces one": {
        "tests/test_loans.py": None,
        TESTS: (
            "def test_bill",
            "def test_new():\n    assert books.Loan() == books.Loan(21)\ndef test_bill",
        ),
    },
    "a function goes with its test": {
        BOOKS: ("def is_thick(pages):\n    return pages > 600\n", ""),
        TESTS: ("def test_thick():\n    assert books.is_thick(900) is True\n", ""),
    },
    "tested code is added": {
        BOOKS: ("def fine", "def half(n):\n    return n / 2\n\ndef fine"),
        TESTS: (
            "def test_bill",
            "def test_half():\n    assert books.half(3) == 1.5\ndef test_bill",
        ),
    },
    "only prose and metadata change": {
        "README.md": "Books.\n",
        "pyproject.toml": ("[tool", "[project]\nname = 'lib'\n[tool"),
    },
}
QUICK = {*[*RED][:6], *[*GREEN][:4]} - {"a module is skipped"}


def cases(table):
    return [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in table]


def gate(repository, words="src"):
    """The text of each line that the gate blames, and all that it printed."""
    report = Path(os.environ["SUITESMITH_CACHE"], "report.json")
    status, said = repository.run(
        f"score {words} --since main --max-survivors 0 --workers 1 --json {report}"
    )
    assert status in (0, 1), said
    blamed = {
        file["source"].split("\n")[mutant["location"]["start"]["line"] - 1].strip()
        for file in json.loads(report.read_text())["files"].values()
        for mutant in file["mutants"]
        if mutant["status"] in ("Survived", "NoCoverage")
    }
    assert status == bool(blamed), said
    return blamed, said


@pytest.mark.parametrize("name", cases(RED))
def test_red(repository, subsets, name):
    change, expected = RED[name]
    repository.commit(LIBRARY)
    repository.write(change)
    assert gate(repository)[0] == expected


@pytest.mark.parametrize("name", cases(GREEN))
def test_green(repository, name):
    repository.commit(LIBRARY)
    repository.git("switch -qc change")
    repository.commit(GREEN[name])
    assert gate(repository)[0] == set()


def test_a_loss_names_the_old_killer_and_old_gaps_are_listed_apart(repository):
    repository.commit(LIBRARY)
    repository.write({TESTS: ("is True\n", "!= 2\n")})
    said = gate(repository)[1]
    assert f"caught before this change by: {TESTS}::test_thick" in said
    assert f"{BOOKS}: old gaps, missed before this change too, line 38\n" in said


def test_a_test_that_only_gains_checks_puts_nothing_at_risk(repository):
    repository.commit(LIBRARY)
    repository.write(
        {TESTS: ("(900) is True\n", "(900) is True\n    assert books.is_thick(800)\n")}
    )
    blamed, said = gate(repository)
    assert (blamed, "old gaps" in said) == (set(), False)


@pytest.mark.slow
def test_later_commits_of_the_base_branch_do_not_count(repository):
    repository.commit(LIBRARY)
    repository.git("branch change")
    repository.commit({TESTS: ("(900) is True", "(601) is True and not books.is_thick(600)")})
    repository.git("switch -q change")
    assert gate(repository)[0] == set()


def test_a_project_in_a_sub_folder(repository, monkeypatch):
    repository.commit({f"services/a b/{path}": text for path, text in LIBRARY.items()})
    repository.write({"services/a b/tests/test_loans.py": None, "other/test_x.py": "1 / 0"})
    monkeypatch.chdir("services/a b/src")
    assert gate(repository, "lib")[0] == LOAN


@pytest.mark.slow
def test_a_workspace_member_whose_data_lies_above_it(repository, monkeypatch):
    member = {f"lib/{path}": text for path, text in LIBRARY.items()}
    above = {"pyproject.toml": "[tool.uv.workspace]\nmembers = ['lib']\n"}
    repository.write(member | above | {"pages.json": LIBRARY["tests/pages.json"]})
    repository.commit({f"lib/{TESTS}": ("tests/pages", "../pages")})
    repository.write({"pages.json": "[]"})
    monkeypatch.chdir("lib")
    assert gate(repository)[0] == {"return words // 250"}


@pytest.mark.slow
def test_a_shallow_clone_that_holds_the_base(repository, monkeypatch, tmp_path):
    for change in {}, LIBRARY, {"tests/test_loans.py": None}:
        repository.commit(change)
    repository.git(f"clone -q --depth 2 file://{tmp_path} clone")
    monkeypatch.chdir("clone")
    repository.git("switch -qC change")
    repository.git("branch -f main HEAD~1")
    assert gate(repository)[0] == LOAN


@pytest.mark.parametrize(
    ("fault", "expected", "note"),
    [
        (("== 40", "== 41"), LOAN, f"left out there: {TESTS}::test_bill"),
        (("import json", "import jason"), LOAN, f"left out there: {TESTS}"),
    ],
)
def test_what_fails_at_the_base_is_left_out_there(repository, fault, expected, note):
    repository.commit(LIBRARY)
    repository.commit({TESTS: fault})
    repository.write({TESTS: fault[::-1], "tests/test_loans.py": None})
    blamed, said = gate(repository)
    assert (blamed, note in said) == (expected, True)


def test_with_a_base_that_does_not_run_only_changed_code_counts(repository):
    repository.commit(LIBRARY | {CONFTEST: "import jason"})
    repository.write({CONFTEST: LIBRARY[CONFTEST], BOOKS: ("> 600", "> 700")})
    blamed, said = gate(repository)
    assert (blamed, "don't run" in said, "jason" in said) == ({"return pages > 700"}, True, True)


@pytest.mark.slow
def test_named_tests_may_be_new(repository):
    repository.commit(LIBRARY)
    repository.write(
        {"tests/test_loans.py": ("== 21", "> 0"), "tests/test_new.py": "def test_a(): pass"}
    )
    assert gate(repository, "src --tests tests/test_new.py tests/test_loans.py")[0] == LOAN


@pytest.mark.slow
def test_a_test_that_starts_a_process(repository):
    test = """
        import subprocess, sys
        def test_it():
            assert subprocess.check_output([sys.executable, "src/tool.py"]) == b"5\\n"
        """
    repository.commit({"pytest.ini": "", "src/tool.py": "print(5)\n", "test_tool.py": test})
    repository.write({"test_tool.py": (' == b"5\\n"', "")})
    assert gate(repository)[0] == {"print(5)"}


@pytest.mark.slow
def test_a_loss_is_found_where_tracing_fails(repository):
    files = {"src/tool.py": "def double(n):\n    return n * 2\n", "pytest.ini": "", "n.txt": "3"}
    files["conftest.py"] = """
        import sys
        assert not sys.gettrace()
        assert not hasattr(sys, "monitoring") or not sys.monitoring.get_tool(4)
        """
    files["test_tool.py"] = """
        from tool import double
        def test_it():
            assert all(double(int(n)) == 6 for n in open("n" + ".t" + "xt"))
        """
    repository.commit(files)
    repository.write({"n.txt": ""})
    blamed, said = gate(repository)
    assert (blamed, "could not be traced" in said) == ({"return n * 2"}, True)


@pytest.mark.slow
def test_binary_files_and_links_are_put_back_for_the_base(repository):
    test = """
        from pathlib import Path
        from tool import double
        def test_it():
            for byte in Path("current").read_bytes():
                assert double(byte) == byte + byte
        """
    Path("full.bin").write_bytes(b"\xff\x03")
    Path("current").symlink_to("full.bin")
    repository.commit(
        {
            "pytest.ini": "",
            "src/tool.py": "def double(n):\n    return n * 2\n",
            "test_tool.py": test,
        }
    )
    repository.write({"full.bin": None, "current": None, "empty.bin": ""})
    Path("current").symlink_to("empty.bin")
    assert gate(repository)[0] == {"return n * 2"}
