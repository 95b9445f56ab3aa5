"""The commands of docs/projects.md, with the real uv, Django, tox and PostgreSQL."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "projects.md").read_text()
NOBODY = 65534
PRICES = "def double(price):\n    return price * 2\n"
PACKAGE = """
    [project]
    name = "shop"
    version = "1"
    requires-python = ">=3.11"
    [build-system]
    requires = ["hatchling"]
    build-backend = "hatchling.build"
    """


def block(heading, language):
    section = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


@pytest.fixture
def shell(tmp_path):
    def run(script, folder=".", status=0, **variables):
        env = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
        env |= {"UV_PYTHON": sys.executable, **variables}
        env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
        command = ["bash", "-ec", script]
        done = subprocess.run(
            command, cwd=tmp_path / folder, env=env, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_a_member_of_a_uv_workspace(files, shell):
    files(
        {
            "pyproject.toml": "[tool.uv.workspace]\nmembers = ['apps/*']",
            ".gitignore": "notes.txt",
            ".env": "PRICE=4",
            "notes.txt": "private",
            "apps/shop/pyproject.toml": PACKAGE + "[dependency-groups]\ndev = ['roman']",
            "apps/shop/src/shop/__init__.py": PRICES,
            "apps/shop/tests/test_shop.py": """
                import pathlib, roman, shop
                def test_double():
                    above = pathlib.Path(__file__).parents[3]
                    assert shop.double(int((above / ".env").read_text()[-1])) == 8
                    assert not (above / "notes.txt").exists()
                """,
        }
    )
    shell("git init -q && git add .")
    assert "100.0%" in shell(block("uv", "sh"), "apps/shop")


@pytest.mark.slow
def test_django_with_and_without_its_plugin(files, shell, tmp_path):
    files(
        {
            "pyproject.toml": "[project]\nname = 'mysite'\nversion = '1'\n"
            "requires-python = '>=3.11'\ndependencies = ['django<6']\n",
            "manage.py": "",
            "mysite/settings.py": """
                INSTALLED_APPS = ["shop"]
                DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
                DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}}
                """,
            "shop/__init__.py": "",
            "shop/models.py": """
                from django.db import models
                class Item(models.Model):
                    price = models.IntegerField()
                def cheap():
                    return Item.objects.filter(price__lt=5).count()
                """,
            "shop/tests.py": """
                from django.test import TestCase
                from shop.models import Item, cheap
                class ItemTests(TestCase):
                    def test_cheap(self):
                        Item.objects.bulk_create([Item(price=4), Item(price=5)])
                        self.assertEqual(cheap(), 1)
                """,
        }
    )
    assert "need pytest-django" in shell("uv sync && suitesmith score shop", status=1)
    with (tmp_path / "pyproject.toml").open("a") as settings:
        settings.write(block("Django", "toml"))
    assert "need pytest-django" in shell("suitesmith score", status=1)
    assert "100.0%" in shell(block("Django", "sh"))


@pytest.mark.slow
def test_an_environment_of_tox(files, shell):
    files(
        {
            "pyproject.toml": PACKAGE,
            "tox.ini": "[testenv]\ndeps = pytest\n  roman\ncommands = pytest",
            "src/shop/__init__.py": PRICES,
            "tests/test_shop.py": "import roman, shop\ndef test_it(): assert shop.double(4) == 8",
        }
    )
    tox = 'tox() { uv tool run tox "$@"; }\n'
    assert "100.0%" in shell(tox + block("tox", "sh"))


@pytest.fixture
def postgres():
    """The variables that lead to a new server on loopback."""
    debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    if not (initdb := shutil.which("initdb") or shutil.which("initdb", path=debian)):
        pytest.skip("PostgreSQL's initdb is not installed")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)

        def run(program, *words):
            command = [Path(initdb).with_name(program), "-D", "data", *words]
            user = NOBODY if os.getuid() == 0 else None  # PostgreSQL refuses root.
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=shop", "--auth=trust", "--no-sync", "--no-locale", "-E", "UTF8")
        run("pg_ctl", "start", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k '' -F")
        yield {"PGPORT": str(port), "DATABASE_URL": f"postgresql://shop@127.0.0.1:{port}/postgres"}
        run("pg_ctl", "stop", "-m", "immediate")


def test_a_mutant_that_leaves_a_row_is_named_and_a_rollback_cures_it(files, shell, postgres):
    imports = "import os, psycopg, pytest\n"
    committing = """
        @pytest.fixture
        def db():
            with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as connection:
                yield connection
        """
    files(
        {
            "pyproject.toml": "[tool.suitesmith]\nskip-categories = ['string']",
            "conftest.py": imports + committing.replace("\n        ", "\n"),
            "src/cart.py": 'def empty(db):\n    db.execute("delete from items")\n',
            "test_cart.py": """
                import cart
                def test_empty(db):
                    db.execute("create table if not exists items (id int primary key)")
                    db.execute("insert into items values (1)")
                    cart.empty(db)
                    assert db.execute("select * from items").fetchall() == []
                """,
        }
    )
    shell("uv venv && uv pip install --python .venv pytest 'psycopg[binary]'")
    said = shell(block("A database", "sh"), status=2, **postgres)
    assert re.search(r"the mutant src/cart.py:call:2:\S+ left changes", said)
    assert "rolls back or recreates" in said
    files({"conftest.py": imports + block("A database", "python")})
    connect = f"psycopg.connect({postgres['DATABASE_URL']!r}, autocommit=True)"
    shell(f""".venv/bin/python -c "import psycopg; {connect}.execute('drop table items')" """)
    assert "100.0%" in shell(block("A database", "sh"), **postgres)
