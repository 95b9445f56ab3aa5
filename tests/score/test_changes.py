"""Which statements are new or changed, whatever the layout, names and places of the others."""

from pathlib import Path

import pytest

from suitesmith.score import open_project
from suitesmith.score.changes import Changes

CART, RATES = "src/cart.py", "src/rates.py"
SOURCE = """\
import rates

class Cart:
    def __init__(self, items):
        self.items = items
        self.gifts = []

    @rates.logged
    def total(self, discount=0):
        net = sum(self.items) - discount
        if net > 100:
            return rates.tax(net, rounded=True)
        return min(net, 5)
"""
TAX = "def tax(amount, rounded):\n    return amount * 1.2\n"


def written(repository, change):
    repository.commit({"pyproject.toml": "", CART: SOURCE, RATES: TAX, "src/util.py": "X = 1\n"})
    repository.write(change)
    return texts()


def texts():
    changes = Changes(open_project(Path("src"), []).project, "main")
    return {statement.text.strip(":") for statement in changes.new_or_changed}


@pytest.mark.parametrize(
    "change",
    [
        {CART: ("net", "subtotal", "discount", "rebate")},
        {CART: ("self.items", "self._items")},
        {CART: ("Cart", "Basket", "total", "price")},
        {CART: ("rounded", "exact", "tax", "vat"), RATES: ("rounded", "exact", "tax", "vat")},
        {CART: ("rates", "tariffs"), RATES: None, "src/tariffs.py": TAX},
        {CART: ("rates.tax", "tax", "import rates", "import rates\nfrom util import tax")}
        | {RATES: "", "src/util.py": TAX},
        {CART: None, "src/shop/basket.py": SOURCE.replace("net", "subtotal")},
        {
            CART: (
                "discount=0)",
                "discount: int = 0) -> float",
                "net =",
                '"""Doc."""\n        net: int =',
            )
        },
    ],
)
def test_moves_and_renames_change_nothing(repository, change):
    assert written(repository, change) == set()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (("min(", "max("), "return max(net, 5)"),
        (("min(net", "min(discount"), "return min(discount, 5)"),
        (("sum(self.items)", "sum(self.gifts)"), "net = sum(self.gifts) - discount"),
        (("> 100", ">= 100"), "if net >= 100"),
        (("discount=0", "discount=1"), "def total(self, discount=1)"),
        (("    @rates", "    @rates.timed\n    @rates"), "@rates.timed"),
        (("import rates", "import rates\nimport json"), "import json"),
        (("net", "sub", "sub, 5", "sub, 6"), "return min(sub, 6)"),
    ],
)
def test_an_edit_changes_only_its_statement(repository, change, expected):
    assert written(repository, {CART: change}) == {expected}


def test_line_ends_and_a_byte_order_mark_change_nothing(repository):
    written(repository, {})
    Path(CART).write_bytes(b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").encode())
    assert texts() == set()
