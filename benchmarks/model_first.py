"""How good is the file that `write --model` makes, beside the model's own first draft?

    python benchmarks/model_first.py write FOLDER [NAME ...]
    python benchmarks/model_first.py write FOLDER --local HuggingFaceTB/SmolLM3-3B
    python benchmarks/model_first.py score FOLDER [NAME ...]

The protocol:

- Each module comes from a source distribution. Its tests are removed, but for `conftest.py` and the
  shortest test file that doesn't name the module. `write --model` runs with its defaults.
- Prompts wait in `FOLDER/relay` (see relay.py). A strong model answers each from that prompt alone,
  with no other file and no code run, and never answers two prompts about one module.
- Half of the modules hold a bug that their docs contradict: in `DEV`, three are in the release,
  and the others are put in. The model is not told. With the bug fixed, a test that then passes
  in spite of its xfail has *reported* it, and one that then fails has *pinned* it. Any other xfail
  is an *other alarm*.
- The one-shot file is the first reply less its failing tests, which count as its alarms.
- A reader gets `FOLDER/review/NAME-*.md`, which holds the module and one test file, and says
  whether it is fit to merge as it is. Readers are not told which file is which.
- The prompts' wording was settled on the modules of `DEV`, which run only if they are named.
- With `--local`, that model writes for four small modules instead, in at most 400 tokens a reply.
"""

import argparse
import itertools
import json
import shutil
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from distributions import Subject, prepare
from msgspec.structs import replace
from relay import Relay
from tokenizers import Tokenizer

from suitesmith.check import Tests
from suitesmith.check.observing import observe
from suitesmith.grade.repair.extraction import extract_code
from suitesmith.grade.repair.pruning import without_failures
from suitesmith.guest.case_names import function_of
from suitesmith.mutants import ignored_lines, mutate
from suitesmith.runner import Runner
from suitesmith.runner.judging import judge_all
from suitesmith.runner.project import find_project, task_for
from suitesmith.runner.runner import team_of
from suitesmith.suites.fences import fenced

TOKENIZER = "HuggingFaceTB/SmolLM3-3B"
WAYS = "draft", "write"
OUT = "tests/test_written.py"
PACKAGES = {
    "w3lib": Subject("2.2.1", ""),
    "yamllint": Subject("1.35.1", ""),
    "isodate": Subject("0.7.2", ""),
    "cachecontrol": Subject("0.14.0", "", "cherrypy filelock"),
    "aiolimiter": Subject("1.1.0", ""),
    "aiojobs": Subject("1.2.1", "", "pytest-asyncio pytest-cov"),
    "sqlalchemy-utils": Subject("0.41.2", "", "sqlalchemy<2.1"),
    "python-slugify": Subject("8.0.4", ""),
    "pre-commit-hooks": Subject("5.0.0", ""),
    "tinydb": Subject("4.8.0", "", "pytest-cov pyyaml", is_installable=False),
    "validators": Subject("0.22.0", ""),
}


class Module(NamedTuple):
    package: str
    path: str
    wrong: str = ""
    right: str = ""
    """The code that takes the place of `wrong` when the bug is fixed."""


DEV = {
    "headers": Module("w3lib", "w3lib/http.py"),
    "yaml": Module("yamllint", "yamllint/parser.py"),
    "zones": Module("isodate", "src/isodate/isotzinfo.py"),
    "jobs": Module("aiojobs", "aiojobs/_scheduler.py"),
    "chain": Module("sqlalchemy-utils", "sqlalchemy_utils/query_chain.py"),
    "whitespace": Module("pre-commit-hooks", "pre_commit_hooks/trailing_whitespace_fixer.py"),
    # These bugs are in the releases.
    "slug": Module(
        "python-slugify",
        "slugify/__main__.py",
        "stopwords=args.stopwords,\n        lowercase",
        "stopwords=args.stopwords,\n        regex_pattern=args.regex_pattern,\n        lowercase",
    ),
    "lru": Module(
        "tinydb",
        "tinydb/utils.py",
        "if self.cache.get(key):\n",
        "if key in self.cache:\n            self.cache[key] = value\n",
    ),
    "between": Module(
        "validators", "src/validators/between.py", "if not value:", "if value is None:"
    ),
    # These are put in.
    "limiter": Module(
        "aiolimiter",
        "src/aiolimiter/leakybucket.py",
        "amount >= self.max_rate:",
        "amount > self.max_rate:",
    ),
    "models": Module(
        "sqlalchemy-utils",
        "sqlalchemy_utils/models.py",
        "fields=sorted(fields)\n",
        "fields=fields\n",
    ),
    "expiry": Module("cachecontrol", "cachecontrol/heuristics.py", "24 * 360))", "24 * 3600))"),
}
MODULES = {
    "durations": Module("isodate", "src/isodate/isoduration.py"),
    "files": Module("cachecontrol", "cachecontrol/caches/file_cache.py"),
    "job": Module("aiojobs", "aiojobs/_job.py"),
    "choice": Module("sqlalchemy-utils", "sqlalchemy_utils/types/choice.py"),
    "requirements": Module("pre-commit-hooks", "pre_commit_hooks/requirements_txt_fixer.py"),
    "config": Module("yamllint", "yamllint/config.py"),
    # These bugs are put in.
    "times": Module(
        "isodate", "src/isodate/isotime.py", "value.strip()", 'value.replace(",", ".")'
    ),
    "sorting": Module(
        "pre-commit-hooks",
        "pre_commit_hooks/sort_simple_yaml.py",
        "header or lines[0].startswith('# ')",
        "header or lines[0].startswith('#')",
    ),
    "storages": Module("tinydb", "tinydb/storages.py", "(path, 'w'):", "(path, 'a'):"),
    "email": Module(
        "validators", "src/validators/email.py", "rfc_1034=rfc_2782", "rfc_1034=rfc_1034"
    ),
    "lists": Module(
        "sqlalchemy-utils",
        "sqlalchemy_utils/types/scalar_list.py",
        "value.split(',')",
        "value.split(self.separator)",
    ),
    "serialize": Module(
        "cachecontrol",
        "cachecontrol/serialize.py",
        'list(cached.get("vary", {}).items())[:1]',
        'cached.get("vary", {}).items()',
    ),
}
SMALL = {
    "operations": Module("tinydb", "tinydb/operations.py"),
    "text": Module("w3lib", "w3lib/util.py"),
    "length": Module("validators", "src/validators/length.py"),
    "cache": Module("cachecontrol", "cachecontrol/cache.py"),
}
EVERY = DEV | MODULES | SMALL


def project_of(name, folder):
    """The root of a copy of the module's project, and its interpreter."""
    module, root = EVERY[name], folder / "projects" / name
    original = prepare(module.package, sys.executable, PACKAGES)
    if not root.exists():
        shutil.copytree(original, root, ignore=shutil.ignore_patterns(".venv", "docs"))
        stem = Path(module.path).stem.strip("_")
        tests = [*root.rglob("test*.py"), *root.rglob("*_test.py")]
        others = [
            t for t in tests if stem not in t.name + t.read_text() and "def test" in t.read_text()
        ]
        for test in set(tests) - {min(others, key=lambda t: t.stat().st_size, default=None)}:
            test.unlink()
        if module.wrong not in (source := (root / module.path).read_text()):
            assert source.count(module.right) == 1, name
            (root / module.path).write_text(source.replace(module.right, module.wrong))
    return root, str(original / ".venv/bin/python")


class Turns(Relay):
    """Lets only a few runs work at once. One that waits for a reply gives up its turn."""

    def __init__(self, folder, count):
        super().__init__(folder)
        self.turn, self._waiting = threading.Semaphore(count), set()

    def reply_to(self, model, prompt):
        if model in self._waiting:  # The client has lost patience, and asks again.
            return super().reply_to(model, prompt)
        self._waiting.add(model)
        self.turn.release()
        reply = super().reply_to(model, prompt)
        self.turn.acquire()
        self._waiting.discard(model)
        return reply


def write(names, folder, local):
    projects = {name: project_of(name, folder) for name in names}
    relay = Turns(folder / "relay", 1 if local else 2)
    threading.Thread(target=relay.serve_forever, daemon=True).start()

    def run(name):
        root, python = projects[name]
        model = [local, "--max-tokens", "400"] if local else [name, "--endpoint", relay.endpoint]
        words = [EVERY[name].path, "--out", OUT, "--force", "--python", python]
        command = [sys.executable, "-P", "-m", "suitesmith", "write", *words, "--workers", "1"]
        with relay.turn, (folder / f"{name}.log").open("w") as log:
            done = subprocess.run([*command, "--model", *model], cwd=root, stdout=log, stderr=log)
        print(name, "ended with status", done.returncode, flush=True)

    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(run, names))


def measure(runner, module, root, python, text):
    """A file's score, and what it makes of the bug."""
    project = find_project(root / module.path, python=python)
    task = task_for(project, root / module.path)

    def outcomes(source):
        tests = Tests(project, [OUT], unsaved={OUT: text, module.path: source}, seconds=20)
        seen = observe(runner, tests, [module.path], untruncated=False)
        failed = {name for name, case in seen.seen.items() if case.error}
        return seen.run, failed | {found.test for found in seen.fatal}

    run, alarms = outcomes(task.source)
    after = outcomes(task.source.replace(module.wrong, module.right))[1] if module.wrong else alarms
    cases = tuple(replace(case, name=case.name.partition("::")[2]) for case in run.cases)
    kept = without_failures(text, replace(run, cases=cases))
    ignored = ignored_lines(task.source)
    mutants = [m for m in mutate(task.source, "default") if m.line not in ignored]
    job = Tests(project, [OUT], unsaved={OUT: kept}).job({module.path: task.source})
    verdicts = judge_all(team_of([runner], project), job, mutants).verdicts
    reported, pinned, others = (
        sorted({function_of(name).partition("::")[2] for name in names})
        for names in (alarms - after, after - alarms, alarms & after)
    )
    killed = sum(verdict.caught for verdict in verdicts.values())
    row = {"cases": len(run.cases), "killed": killed, "mutants": len(mutants)}
    return kept, row | {"reported": reported, "pinned": pinned, "other_alarms": others}


def score(names, folder, ways):
    tokenizer = Tokenizer.from_pretrained(TOKENIZER)
    (folder / "review").mkdir(exist_ok=True)
    for name, way in itertools.product(names, ways):
        module, (root, python) = EVERY[name], project_of(name, folder)
        source = (root / module.path).read_text()
        row = {"name": name, "way": way, "lines": source.count("\n"), "bug": bool(module.wrong)}
        for kind in "prompt", "reply":
            paths = sorted(folder.glob(f"relay/{name}-?.{kind}.md"))[
                : 1 if way == "draft" else None
            ]
            row[f"{kind}_tokens"] = [len(tokenizer.encode(path.read_text())) for path in paths]
        first = extract_code((folder / f"relay/{name}-1.reply.md").read_text()).text
        with Runner() as runner:
            text = first if way == "draft" else (root / OUT).read_text()
            kept, figures = measure(runner, module, root, python, text)
        page = f"`{module.path}`:\n{fenced(source)}\n\nIts tests:\n{fenced(kept)}\n"
        row["page"] = f"{name}-{zlib.crc32(page.encode()):08x}.md"
        (folder / "review" / row["page"]).write_text(page)
        print(json.dumps(row | figures), flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("step", choices=["write", "score"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--local", metavar="MODEL")
    parser.add_argument("--way", choices=WAYS, help="score only the first draft, or only our file")
    args = parser.parse_args()
    names, folder = args.names or list(SMALL if args.local else MODULES), args.folder.resolve()
    if args.step == "write":
        write(names, folder, args.local)
    else:
        score(names, folder, [args.way] if args.way else WAYS)


if __name__ == "__main__":
    main()
