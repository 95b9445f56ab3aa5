"""What `check` says of each kind of test."""

import json
import subprocess
import sys
import time
from pathlib import Path

from suitesmith.api import score

FEE = ("--source", "shop/cart.py::fee")


def by_name(found, field):
    return {each["test"].partition("::")[2]: each.get(field) for each in found}


FAILING = """
import os, unittest
import pytest
from shop.cart import fee

def test_fee():
    assert fee(10) == 4
def test_fee_reversed():
    assert 4 == fee(10)
def test_fee_free():
    assert fee(51) == 0
def test_raises():
    assert fee(-1) == 5
def test_exits():
    os._exit(3)
def test_fixture(missing):
    assert fee(1)
@pytest.mark.parametrize("total", [50, 60])
def test_rows(total):
    assert fee(total) == 5
class TestOld(unittest.TestCase):
    def test_method(self):
        self.assertIsNone(print())
        self.assertEqual(fee(60), 1)
    def test_none(self):
        self.assertIsNone(fee(60) or None)
@pytest.mark.xfail(strict=True)
def test_known():
    assert fee(1) == 1
"""


def test_failures_come_with_both_values_and_the_rest_are_measured(project, check):
    project({"tests/test_cart.py": FAILING})
    status, found = check("tests/test_cart.py", *FEE, "--json")
    assert (status, found["tests"], found["passed"], found["expected_failures"]) == (1, 11, 3, 1)
    expected, actual, errors = (by_name(found["fail"], k) for k in ("expected", "actual", "error"))
    assert {(name, value, actual[name]) for name, value in expected.items() if value} == {
        ("test_fee", "4", "5"),
        ("test_fee_reversed", "4", "5"),
        ("test_rows[60]", "5", "0"),
        ("TestOld::test_method", "1", "0"),
    }
    assert errors["test_raises"] == "ValueError: negative"
    assert errors["test_fixture"] == "fixture 'missing' not found"
    assert "ends the process" in errors["test_exits"]
    assert by_name(found["fail"], "raised_at")["test_raises"] == "shop/cart.py:8"
    [missed] = found["missed"]
    assert (missed["function"], [each["line"] for each in missed["survived"]]) == ("fee", [7])


ORDER_UNDER_SEED_0 = subprocess.check_output(
    [sys.executable, "-c", "print(list(set('abc')))"], env={"PYTHONHASHSEED": "0"}, text=True
)
FLAKY = f"""
from shop.cart import coin, fee, hour, tags, year
seen, ORDER = [], {ORDER_UNDER_SEED_0}

def test_first():
    seen.append(fee(1))
    assert fee(1) == 5
def test_second():
    assert seen == [5]
def test_tags():
    assert list(set(tags("a b c"))) == ORDER
def test_year():
    assert year() == {time.localtime().tm_year}
def test_hour():
    assert hour(0) == {time.localtime(0).tm_hour}
def test_coin():
    assert coin()
"""


def test_each_flaky_test_is_named_with_its_cause(project, check):
    project({"tests/test_cart.py": FLAKY})
    status, found = check("tests/test_cart.py", *FEE, "--json")
    assert (status, found.get("fail")) == (1, None)
    assert by_name(found["flaky"], "cause") == {
        "test_second": "order",
        "test_tags": "hash seed",
        "test_year": "date",
        "test_hour": "time zone",
        "test_coin": "random numbers",
    }


EMPTY = """
from unittest.mock import patch
import pytest
from helpers import expect_fee
from shop import cart
from shop.cart import fee, lines, validate

def test_no_assertion():
    lines({"a": 1})
def test_empty():
    pass
def test_true():
    fee(1)
    assert True
def test_itself():
    found = lines({"a": 1})
    assert found == found
def test_same_call():
    assert fee(1) == fee(1)
def test_length():
    assert len(lines({"a": 1})) >= 0
def test_not_none():
    assert lines({"a": 1}) is not None
def test_mock():
    with patch("shop.cart.fee", return_value=7):
        assert cart.fee(1) == 7
def test_swallowed():
    try:
        assert fee(1) == 99
    except Exception:
        pass
def test_loop():
    for line in lines({}):
        assert line == "x"
def test_copy():
    def double(n):
        return 2 * n
    assert double(2) == 4
def test_input():
    prices = {"a": 1}
    size = len(prices)
    lines(prices)
    assert size == 1

def test_limit():
    validate(100)
def test_zero_does_not_raise():
    fee(0)
def test_helper():
    expect_fee(1, 5)
def test_trap():
    if fee(51):
        pytest.fail("not free")
def test_raises():
    with pytest.raises(ValueError):
        fee(-1)
def test_again():
    assert fee(1) == 5
"""


def test_tests_that_check_nothing_are_named_and_real_ones_are_not(project, check):
    helpers = "from shop.cart import fee\ndef expect_fee(a, b):\n    assert fee(a) == b\n"
    project({"tests/test_cart.py": EMPTY, "tests/helpers.py": helpers})
    status, found = check("tests/test_cart.py", "--json", "--all", "--table", "table.jsonl")
    proven = by_name(found["check_nothing"], "proven")
    assert status == 1
    assert {name.removeprefix("test_") for name in proven if proven[name]} == {
        *("empty", "true", "itself", "length", "mock", "swallowed", "copy")
    }
    assert {name.removeprefix("test_") for name in proven if not proven[name]} == {
        *("no_assertion", "same_call", "not_none", "loop", "input")
    }
    assert "tests/test_cart.py::test_again" in found["redundant"]
    assert "tests/test_cart.py::test_helper" not in found["redundant"]
    rows = [json.loads(line) for line in Path("table.jsonl").read_text().splitlines()]
    [row] = [row for row in rows if row["mutant"].startswith("shop/cart.py:return:16:")]
    assert {test.partition("::")[2]: how for test, how in row["killed_by"].items()} == {
        "test_length": "crash",
        "test_not_none": "crash",
        "test_loop": "crash",
    }


def test_a_sound_file_passes_and_its_misses_are_those_of_score(project, check):
    tests = "from shop.cart import fee\ndef test_low():\n    assert fee(1) == 5\n"
    project({"tests/test_cart.py": f"{tests}def test_run():\n    fee(60)", "shop/other.py": "a=1"})
    status, text = check("tests/test_cart.py")
    scored = score("shop/cart.py", ["tests/test_cart.py"], workers=1)
    survivors = [m.id for _, m, found in scored.missed() if found.verdict == "survived"]
    assert status == 0
    assert survivors
    assert all(f"[{name}]" in text for name in survivors)
    assert "tags: no test runs line 20\n" in text
    assert f"mutants in shop/cart.py ({scored.percent:.1f}%)" in text


def test_since_takes_only_new_and_changed_tests(project, check):
    old = "from shop.cart import fee, lines\nTOTAL = 1\ndef test_old():\n    assert lines({})\n"
    old += "def test_total():\n    assert fee(TOTAL) == 5\n"
    project({"tests/test_cart.py": old, "tests/test_other.py": "def test_a():\n    assert 0\n"})
    for words in "init -q", "add .", "-c user.name=a -c user.email=a@b commit -qm a":
        subprocess.run(["git", *words.split()], check=True)
    assert check("--since", "HEAD") == (0, "No test has been added or changed since HEAD.\n")
    new = old.replace("TOTAL = 1", "TOTAL = 2") + "def test_new():\n    assert fee(51) == 0\n"
    project({"tests/test_cart.py": new})
    status, found = check("--since", "HEAD", "--json")
    assert (status, found["tests"], found["passed"]) == (0, 2, 2)
    assert [missed["function"] for missed in found["missed"]] == ["fee"]


def test_a_file_that_cannot_run_is_a_failure_and_a_missing_one_is_bad_usage(project, check):
    project({"tests/test_cart.py": "import nowhere\n"})
    status, text = check("tests/test_cart.py")
    assert status == 1
    assert "No module named 'nowhere'" in text
    assert check("tests/test_gone.py")[0] == 2


def test_the_output_stays_short_however_much_is_wrong(project, check):
    source = "".join(
        f"def f{n}(a, b):\n    return a * {n} - 1 if a > b else [a][0]\n" for n in range(18)
    )
    calls = "".join(f"def test_run_{n}():\n    big.f{n}(2, 1)\n" for n in range(18))
    wrong = "".join(f"def test_wrong_{n}():\n    assert 'a' * 900 == 'b'\n" for n in range(12))
    project({"big.py": source, "test_big.py": f"import big\n{calls}{wrong}"})
    _, found = check("test_big.py", "--json")
    shown = sum(len(each["mutants"]) for missed in found["missed"] for each in missed["survived"])
    assert found["mutants"] >= 150
    assert shown + found["not_shown"]["missed"] == found["mutants"] - found["killed"]
    assert len(json.dumps(found, separators=",:")) < 7000


def test_a_file_that_cannot_be_imported_is_named_by_its_path_in_the_project(project, check):
    project({"tests/test_cart.py": "from shop.cart import nothing\n"})
    status, said = check("tests/test_cart.py")
    assert status == 1
    assert "cannot import name 'nothing' from 'shop.cart' (shop/cart.py)" in said


def test_the_reruns_visit_every_day_of_the_week(project, check):
    tests = "import datetime\nfrom shop.cart import fee\n" + "".join(
        f"def test_{day}(): assert fee(60) == (datetime.date.today().weekday() == {day})\n"
        for day in range(7)
    )
    project({"tests/test_cart.py": tests})
    found = check("tests/test_cart.py", *FEE, "--json")[1]
    assert len({*by_name(found.get("fail", []), ""), *by_name(found["flaky"], "")}) == 7
