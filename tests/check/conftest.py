import json
from textwrap import dedent

import pytest

from suitesmith.cli import main

CART = '''\
import datetime
import random


def fee(total):
    """Shipping is free above 50."""
    if total < 0:
        raise ValueError("negative")
    return 0 if total > 50 else 5


def lines(prices):
    found = []
    for name, price in prices.items():
        found.append(f"{name}: {price}")
    return found


def tags(text):
    return text.split()


def year():
    return datetime.date.today().year


def hour(stamp):
    return datetime.datetime.fromtimestamp(stamp).hour


def coin():
    return random.random() < 0.5


def validate(total):
    if total > 100:
        raise ValueError("too much")
'''


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes files into a project that has `shop/cart.py`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(dedent(text).lstrip("\n"))

    write({"pyproject.toml": "", "shop/__init__.py": "", "shop/cart.py": CART})
    return write


@pytest.fixture
def check(project, capsys):
    """The status of `check` with these words, and its text, or its JSON if that was asked for."""

    def run(*words):
        status = main(["check", "--workers", "1", *words])
        out, err = capsys.readouterr()
        assert out or "--json" not in words, err
        return status, json.loads(out) if "--json" in words else out or err

    return run
