"""The pre-commit hook, in a linked worktree, where git sets `GIT_DIR` for its hooks."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROJECT = {
    "pyproject.toml": "[project]\nname = 'tool'\n",
    ".gitignore": ".venv\n",
    "src/tool.py": "def double(n):\n    return n * 2\n\ndef untested(n):\n    return n + 1\n",
    "tests/test_tool.py": "import tool\n\ndef test_double():\n    assert tool.double(3) == 6\n",
}
NEW_CODE = {"src/tool.py": ("def double", "def half(n):\n    return n / 2\n\ndef double")}
NEW_TEST = {
    "tests/test_half.py": "import tool\n\ndef test_half():\n    assert tool.half(3) == 1.5\n"
}


def commit(env=None):
    words = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qam", "a"]
    done = subprocess.run(words, capture_output=True, text=True, env=env)
    return done.returncode, done.stdout + done.stderr


def check_that_it_judges_what_is_committed(repository, env=None):
    repository.write(NEW_CODE | NEW_TEST)
    status, said = commit(env)
    assert (status, "no test runs line 2\n" in said) == (1, True), said
    repository.git("add tests")
    repository.write({"src/scratch.py": "def f():\n    return 1\n"})
    status, said = commit(env)
    assert status == 0, said


def test_its_command_as_a_plain_hook_of_a_project_in_a_sub_folder(repository, monkeypatch):
    [entry] = re.findall("entry: (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
    repository.write({f"main/tool/{path}": text for path, text in PROJECT.items()})
    monkeypatch.chdir("main")
    repository.git("init -q")
    repository.commit({})
    hook = Path(".git/hooks/pre-commit")
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\ncd tool && exec {sys.executable} -m {entry} --workers 1\n")
    hook.chmod(0o755)
    repository.git("worktree add -q ../linked")
    monkeypatch.chdir("../linked/tool")
    check_that_it_judges_what_is_committed(repository)


def test_its_command_before_the_first_commit(repository):
    repository.write(PROJECT)
    status, said = repository.run("score --since HEAD --max-survivors 0 --workers 1")
    assert (status, "no test runs line 5\n" in said) == (1, True), said


@pytest.mark.slow
def test_under_pre_commit_with_the_projects_own_environment(repository, monkeypatch, tmp_path):
    """It installs pre-commit, and the hook as this repository's last commit has it."""
    revision = subprocess.run(["git", "-C", ROOT, "rev-parse", "HEAD"], capture_output=True)
    if revision.returncode:
        pytest.skip("pre-commit installs a hook from a git repository")
    page = (ROOT / "docs/ci.md").read_text()
    [config] = re.findall(r"(?s)```yaml\n(repos:.*?)```", page)
    config = re.sub("repo: .*", f"repo: {ROOT}", config)
    config = re.sub("rev: .*", f"rev: {revision.stdout.decode().strip()}", config)
    needs_a_library = {"tests/conftest.py": "import only_in_the_project\n"}
    repository.commit(PROJECT | needs_a_library | {".pre-commit-config.yaml": config})
    env = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / ".git/pre-commit")}
    uv = [sys.executable, "-m", "uv"]
    subprocess.run([*uv, "tool", "run", "pre-commit", "install"], check=True, env=env)
    repository.git("worktree add -q linked")
    monkeypatch.chdir("linked")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    [packages] = Path(".venv").glob("lib/*/site-packages")
    (packages / "only_in_the_project.py").touch()
    check_that_it_judges_what_is_committed(repository, env)
