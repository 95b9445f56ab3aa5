"""`suitesmith write`, as a user runs it."""

import shutil
import subprocess
import sys

import pytest

from suitesmith.cli import main

CODE = "def add(a: int, b: int) -> int:\n    return a + b\n"


@pytest.fixture
def project(make_project, monkeypatch):
    def enter(files):
        monkeypatch.chdir(root := make_project(files))
        return root

    return enter


def test_a_folder_gets_a_file_for_each_module_that_imports(project, capsys):
    latin = "# coding: latin-1\r\ndef greet():\r\n    return 'olé'\r\n".encode("latin-1")
    files = {"__init__": "", "__main__": "1 / 0", "broken": "import absent", "words": latin}
    root = project({f"pack/{name}.py": text for name, text in files.items()})
    assert main(["write", "pack", "--out", "tests", "--workers", "1"]) == 2
    assert [file.name for file in (root / "tests").iterdir()] == ["test_words.py"]
    assert 'greet() == "olé"' in (root / "tests/test_words.py").read_text("utf-8")
    assert (root / "pack/words.py").read_bytes() == latin
    out, err = capsys.readouterr()
    assert "Wrote 1 case to tests/test_words.py" in out
    assert "pack/broken.py: cannot import pack.broken" in err
    assert "__main__" not in out + err
    assert "__init__" not in out + err


def test_imports_are_sorted_as_ruff_sorts_them_from_the_projects_root(project):
    code = "def check(n: int):\n    if n < 0:\n        raise ValueError\n"
    project({"pyproject.toml": "", "src/signs.py": code, "tests/conftest.py": ""})
    assert main(["write", "src/signs.py", "--out", "tests/test_signs.py"]) == 0
    subprocess.run(
        [sys.executable, "-m", "ruff", "check", "--extend-select=I", "tests"], check=True
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sums.py --out test_old.py", "replace it with --force"),
        ("sums.py --out sums.py --force", "would replace the input"),
        ("sums.py --out my-script.py --force", "is never replaced"),
        ("sums.py --out test_new.py --budget 0", "above 0"),
        ("sums.py --out test_new.py --field top_k=1", "--field needs --model"),
        ("sums.py --out test_new.py --rounds 0", "--rounds needs --model"),
        ("sums.py --out test_old.py --tests test_old.py --force", "its tests would be lost"),
        ("sums.py --out notes.txt", "must end in .py"),
        ("sums.py --out sums.py/test_new.py", "is not a folder"),
        ("sums.py::subtract --out test_new.py", "no function, class or method named `subtract`"),
        ("absent.py --out test_new.py", "no such file"),
        ("torn.py --out test_new.py", "line 1"),
        ("my-script.py --out test_new.py", "rename the file"),
        (". --out test_new.py", "must be a folder"),
        (".::add --out tests", "needs a file"),
        ("sums.py --out test_new.py --endpoint http://127.0.0.1:9", "needs --model"),
    ],
)
def test_bad_usage_changes_nothing(project, capsys, arguments, message):
    files = {"sums.py": CODE, "test_old.py": "# Mine.\n", "torn.py": "def (", "my-script.py": CODE}
    root = project(files)
    assert main(["write", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert {file.name: file.read_text() for file in root.glob("*.py")} == files


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("python3.14"), reason="needs python3.14 on the PATH")
def test_annotations_that_only_a_type_checker_can_evaluate(written, capsys):
    source = """
        import dataclasses, typing
        if typing.TYPE_CHECKING:
            from decimal import Decimal

        @dataclasses.dataclass
        class Line:
            price: Decimal
            def gross(self, count: int) -> Decimal:
                return self.price * count
        """
    _, suite = written({"m.py": source}, "--python", "python3.14")
    assert "Line(Decimal(" in suite
    assert "mutation score 100%" in capsys.readouterr().out
