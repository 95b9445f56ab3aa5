"""The package as users get it: in a clean environment, outside the checkout, and not as root."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NOBODY = 65534
SOURCE = "def is_large(n: int) -> bool:\n    return n >= 100\n"


def uv(*words, **options):
    return subprocess.run([sys.executable, "-m", "uv", *words, "--quiet"], check=True, **options)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--out-dir", folder, ROOT)  # By way of the source distribution.
    return next(folder.glob("*.whl"))


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        yield Path(name)


def install(home, python, requirement, *options):
    """A way to run the command from a new environment."""
    subprocess.run([python, "-m", "venv", "--without-pip", home / "env"], check=True)
    uv(
        "pip",
        "install",
        "--compile-bytecode",
        "--python",
        home / "env/bin/python",
        *options,
        requirement,
    )
    # Root's own interpreters are often closed to everyone else.
    folders = Path(python).resolve().parents
    user = NOBODY if os.getuid() == 0 and all(f.stat().st_mode & 1 for f in folders) else None

    def run(*words, status=0):
        env = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
        command = [home / "env/bin/suitesmith", *words]
        done = subprocess.run(command, cwd=home, env=env, user=user, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run


def use_every_command(home, suitesmith):
    (home / "shop").mkdir(mode=0o777)
    (home / "shop").chmod(0o777)
    (home / "shop/sizes.py").write_text(SOURCE)
    suitesmith("write", "shop/sizes.py", "--out", "shop/test_sizes.py")
    assert "100.0%" in suitesmith("score", "shop/sizes.py", "--tests", "shop/test_sizes.py")
    reply = "def test_it():\n    assert is_large(100) is False\n"
    row = {"id": 1, "function": "is_large", "source": SOURCE, "reply": reply}
    (home / "rows.jsonl").write_text(json.dumps(row | {"target": "assertTrue(true); // done }"}))
    assert "1.000" in suitesmith("grade", "rows.jsonl", "--out", "graded.jsonl")
    suitesmith("vacuous", "rows.jsonl", "--out", "labelled.jsonl", "--language", "java")
    assert json.loads((home / "labelled.jsonl").read_text())["label"] == "tautological_assert"


def system_python():
    """One that any user may run, if it is recent enough."""
    python, check = "/usr/bin/python3", "import sys, venv; assert sys.version_info >= (3, 11)"
    usable = os.path.exists(python) and subprocess.run([python, "-c", check]).returncode == 0
    return python if usable else sys.executable


def test_the_base_install_of_the_wheel(home, wheel):
    suitesmith = install(home, system_python(), wheel)
    assert not [*home.glob("env/lib/*/site-packages/torch*"), *home.glob("env/lib/*/*/numpy*")]
    use_every_command(home, suitesmith)
    assert "[pipeline]" in suitesmith("init", "study", status=2)


@pytest.mark.slow
def test_the_lowest_versions_that_we_declare(home, wheel):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lowest = [requirement.replace(">=", "==") for requirement in project["dependencies"]]
    use_every_command(home, install(home, system_python(), wheel, *lowest))


@pytest.mark.slow
def test_from_a_git_url(home):
    use_every_command(home, install(home, system_python(), f"git+{ROOT.as_uri()}"))


@pytest.mark.slow
@pytest.mark.parametrize("version", ["3.12", "3.13", "3.14"])
def test_the_harness_on_each_python(home, wheel, version):
    python = shutil.which(f"python{version}")
    if not python or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip(f"python{version} is not on the PATH")
    use_every_command(home, install(home, python, wheel))
    subprocess.run(["make", "test-harness", f"PYTHON={python}"], cwd=ROOT, check=True)


@pytest.mark.slow
def test_every_extra_resolves_for_apple_silicon(tmp_path):
    options = ["--all-extras", "--python-platform", "aarch64-apple-darwin"]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    uv("pip", "compile", ROOT / "pyproject.toml", *options, "-o", tmp_path / "pins", env=env)
    pins = (tmp_path / "pins").read_text()
    assert "mlx-metal==" in pins
    assert "seccompy==" not in pins
