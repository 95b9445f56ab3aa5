"""`suitesmith score`, with no option, on one module each of well-known source distributions.

    python benchmarks/distributions.py [--python python3.14] [--prepare] [NAME ...]

Each is installed in editable mode into a `.venv` of its own, as its developers have it, and kept
in the cache. It must give a score wherever plain pytest passes. To tell that, plain pytest runs
unconfined, and so does the build: add only releases that you trust.
"""

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from suitesmith.cache import cache_dir
from suitesmith.corpus.sources import sdists
from suitesmith.progress import say

LIMIT_SECONDS = 900


class Subject(NamedTuple):
    version: str
    module: str
    test_needs: str = ""
    is_installable: bool = True
    """If its metadata is broken, it is imported from its folder."""


SUBJECTS = {
    "flask": Subject(
        "3.1.3", "src/flask/config.py", "asgiref python-dotenv pytest<9 click<8.3 werkzeug==3.1.3"
    ),
    "pyjwt": Subject("2.15.1", "jwt/utils.py", "cryptography"),
    "python-dotenv": Subject("1.1.1", "src/dotenv/variables.py", "click ipython sh"),
    "tenacity": Subject("9.1.2", "tenacity/stop.py", "tornado typeguard"),
    "marshmallow": Subject("4.0.1", "src/marshmallow/error_store.py", "simplejson tzdata"),
    "django-environ": Subject("0.12.0", "environ/fileaware_mapping.py", "django"),
    "django-crispy-forms": Subject(
        "2.4",
        "crispy_forms/base.py",
        "pytest-django crispy-bootstrap3 crispy-bootstrap4 django<6",
    ),
    "jaraco.classes": Subject("3.4.0", "jaraco/classes/ancestry.py"),
    "pytest-httpserver": Subject("1.1.3", "pytest_httpserver/hooks.py", "requests toml pytest-cov"),
    "pluggy": Subject("1.6.0", "src/pluggy/_tracing.py"),
    "platformdirs": Subject("4.4.0", "src/platformdirs/android.py", "appdirs pytest-mock"),
    "markupsafe": Subject("3.0.3", "src/markupsafe/_native.py"),
    "blinker": Subject("1.9.0", "src/blinker/_utilities.py", "pytest-asyncio==0.23.8"),
    "humanize": Subject("4.13.0", "src/humanize/filesize.py", "freezegun"),
}


def prepare(name, python, subjects=SUBJECTS):
    """The root of the unpacked distribution, with its environment."""
    subject = subjects[name]
    root = cache_dir("distributions") / re.sub(r"\W+", "-", python) / f"{name}-{subject.version}"
    if (root / ".venv/ready").exists():
        return root
    say(f"installing {name}")
    shutil.rmtree(root, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        archive = sdists.download(f"{name}=={subject.version}", Path(folder))
        shutil.copytree(sdists.unpack(archive, Path(folder, "unpacked")), root)
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", python, root / ".venv"], check=True)
    install = [*uv, "pip", "install", "--compile-bytecode", "--python", root / ".venv"]
    install += ["-e", root] if subject.is_installable else []
    subprocess.run([*install, "pytest", *subject.test_needs.split()], check=True)
    (root / ".venv/ready").touch()
    return root


def timed(command, root, env):
    """The exit status (None past the limit), the output, and the seconds by clock and processor."""
    began, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    if os.getuid() == 0:  # Some tests expect file modes to bind them.
        command = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", *command]
    try:
        done = subprocess.run(command, cwd=root, env=env, timeout=LIMIT_SECONDS, **options)
        status, output = done.returncode, done.stdout
    except subprocess.TimeoutExpired:
        status, output = None, "it ran out of time"
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return status, output, round(time.monotonic() - began, 1), round(used, 1)


def measure(name, root):
    with tempfile.TemporaryDirectory() as cache:
        environment = {
            "PATH": f"{root}/.venv/bin:/usr/bin:/bin",
            "HOME": cache,
            "LANG": "C.UTF-8",
            "SUITESMITH_CACHE": cache,
        }
        status, output, seconds, _ = timed(["python", "-m", "pytest", "-q"], root, environment)
        row = {"name": name, "pytest_passes": status == 0, "pytest_seconds": seconds}
        if status == 0:
            command = [sys.executable, "-P", "-m", "suitesmith", "score", SUBJECTS[name].module]
            environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
            status, output, seconds, used = timed(command, root, environment)
            row |= {"scored": status == 0, "seconds": seconds, "processor_seconds": used}
    if status != 0:
        say(output[-3000:])
    return row | {"last_line": output.strip().splitlines()[-1]}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SUBJECTS))
    parser.add_argument("--python", default=sys.executable, help="the projects' interpreter")
    parser.add_argument("--prepare", action="store_true", help="only download and install")
    args = parser.parse_args()
    roots = {name: prepare(name, args.python) for name in args.names or SUBJECTS}
    refused = 0
    for name, root in () if args.prepare else roots.items():
        row = measure(name, root)
        print(json.dumps(row), flush=True)
        refused += row.get("scored") is False
    return int(refused > 0)


if __name__ == "__main__":
    sys.exit(main())
