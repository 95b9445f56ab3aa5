"""Real git and real DVC, always in a copy of the checkout."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from suitesmith.pipeline.params import compose

ROOT = Path(__file__).parents[2]
PARTS = ".dvc/config .dvc/.gitignore .dvcignore .gitignore dvc.yaml conf stages src"


class Workspace:
    def __init__(self, root):
        self.root = root
        self.env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "DVC_SITE_CACHE_DIR": str(root.parent / "dvc-site"),
            **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "test"),
            **dict.fromkeys(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"], "test@localhost"),
        }

    def __truediv__(self, path):
        return self.root / path

    def start(self, *argv, **options):
        return subprocess.Popen(
            list(map(str, argv)),
            cwd=self.root,
            env=os.environ | self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def run(self, *argv, status=0):
        with self.start(*argv) as process:
            output = process.stdout.read()
        assert process.returncode == status, output
        return output

    def dvc(self, *argv, status=0):
        return self.run(sys.executable, "-m", "dvc", *argv, status=status)

    def pipeline(self, *argv, status=0):
        return self.run(sys.executable, "-m", "suitesmith.pipeline", *argv, status=status)

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--allow-empty", "--message", "Work")

    def json(self, path):
        return json.loads((self / path).read_text())

    def rows(self, path):
        return [json.loads(line) for line in (self / path).read_bytes().splitlines()]

    def stale(self):
        """The stages that `dvc status` lists."""
        from dvc.repo import Repo

        config = {"core": {"site_cache_dir": self.env["DVC_SITE_CACHE_DIR"]}}
        with chdir(self.root), Repo(config=config) as repo:
            return set(repo.status())

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        return Workspace(root)

    def clone(self, root):
        self.run("git", "clone", "--quiet", self.root, root)
        return Workspace(root)

    @staticmethod
    def ran(output):
        """The stages that DVC's `output` says it ran."""
        lines = output.splitlines()
        return {line.split("'")[1] for line in lines if line.startswith("Running stage")}


def make_checkout(root):
    for part in PARTS.split():
        (root / part).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / part).is_dir():
            shutil.copytree(ROOT / part, root / part, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / part, root / part)
    (root / "params.yaml").write_text(compose(root=root))
    workspace = Workspace(root)
    workspace.run("git", "init", "--quiet")
    workspace.commit()
    return workspace


@pytest.fixture
def workspace_at():
    return Workspace


@pytest.fixture
def checkout(tmp_path):
    """A fresh clone, in which nothing has run."""
    return make_checkout(tmp_path / "checkout")


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    """A finished and committed run of the smoke profile. Tests leave it as they found it."""
    workspace = make_checkout(tmp_path_factory.mktemp("smoke") / "checkout")
    workspace.output = workspace.pipeline("smoke")
    workspace.commit()
    return workspace


@pytest.fixture
def smoke_copy(smoke, tmp_path):
    return smoke.copy(tmp_path / "copy")
