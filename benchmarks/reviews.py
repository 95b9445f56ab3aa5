"""Would anyone keep what `write` makes with no model and no existing tests?

    python benchmarks/reviews.py write FOLDER SET [--source OTHER_CHECKOUT/src]
    python benchmarks/reviews.py count FOLDER

The protocol:

- Each package gives one module: of those with 60 to 300 lines and at least four public functions
  or methods, the one whose path has the lowest hash. The search may be tuned only on the set `dev`.
- `write` leaves a page in FOLDER/pages for each, with the module, its tests and a numbered list of
  cases. Only the rows in FOLDER itself say which checkout wrote a page.
- A reader who has seen nothing else takes each page as a pull request, and writes `PAGE.json`:
  `{"verdict": "merge" | "edits" | "reject", "not_kept": {"3": "why"}}`. A case is kept if the
  reader would leave it in as it is.
"""

import argparse
import ast
import hashlib
import json
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from coverup import project_of

from suitesmith.suites.fences import fenced

SETS = {
    "dev": """jsonschema==4.26.0 mistletoe==1.6.0 tablib==3.10.0 pathvalidate==3.3.1
        structlog==26.1.0 wtforms==3.3.2 dynaconf==3.3.5 apscheduler==3.11.4 feedparser==6.0.14
        httpie==3.2.4 pyinstrument==5.1.4 rq==3.1.0 jmespath==1.1.0 tomlkit==0.15.3 packaging==26.4
        limits==5.8.0 cerberus==1.3.8 loguru==0.8.0 petl==1.8.3 webargs==8.7.1 deepdiff==9.3.0
        h11==0.16.0 mkdocs==1.6.1 questionary==2.1.1 textdistance==4.6.3 jsonpath-ng==1.18.0
        icalendar==7.3.3 invoke==3.0.4 arrow==1.4.0 pyrsistent==0.20.0 alembic==1.20.1
        gunicorn==27.0.1 parsel==1.12.1 typer==0.35.0 requests-toolbelt==1.0.0 websockets==17.4
        cookiecutter==2.7.1 flake8==7.5.0 cleo==2.1.0 babel==2.19.0 sqlparse==0.6.1 oauthlib==4.0.1
        pika==1.5.2 markdown==3.11.5 tqdm==4.70.2 pipx==1.22.0 rich==15.0.0 beets==2.14.1
        jinja2==3.1.6 twine==7.0.0 watchdog==7.1.1 nox==2026.12.24 kombu==5.7.0 bandit==1.9.4
        tox==4.71.1 werkzeug==3.1.9 cattrs==26.2.1 pexpect==4.9.0 scrapy==2.20.0 pelican==4.12.0""",
    "held-out": """celery==5.7.0 docutils==0.23.2 dramatiq==2.2.1 dulwich==1.2.22 falcon==4.4.0
        fsspec==2026.9.0 html5lib==1.1 humanfriendly==10.1 jsonpickle==5.0.0 mako==1.4.3
        nbformat==5.11.1 openpyxl==3.1.5 paramiko==5.1.0 parso==0.8.8 pendulum==3.3.0
        prompt-toolkit==3.0.53 pymysql==1.2.4 pypdf==7.4.2 redis==8.2.1 starlette==1.11.2
        traitlets==5.16.1 uvicorn==0.58.0 webob==1.8.11 xlsxwriter==3.3.8""",
}
OPTIONAL = {
    "cattrs": ["orjson"],
    "dramatiq": ["redis"],
    "nox": ["jinja2", "tox"],
    "pypdf": ["cryptography"],
    "webargs": ["tornado"],
    "textdistance": ["tabulate"],
    "requests_toolbelt": ["pyOpenSSL"],
}
"""What the chosen module imports, and its package doesn't require."""
OUT = "test_written.py"


def public_functions(file):
    body = ast.parse(file.read_bytes()).body
    members = [m for n in body if isinstance(n, ast.ClassDef) and n.name[0] != "_" for m in n.body]
    functions = (ast.FunctionDef, ast.AsyncFunctionDef)
    return sum(isinstance(n, functions) and n.name[0] != "_" for n in (*body, *members))


def module_of(root):
    files = [
        file.relative_to(root)
        for file in root.glob("*/**/*.py")
        if not re.search(r"test|vendor", str(file.relative_to(root)))
        if 60 <= file.read_bytes().count(b"\n") <= 300 and public_functions(file) >= 4
    ]
    return min(files, key=lambda file: hashlib.sha256(file.as_posix().encode()).digest())


def write(pin, folder, label, source):
    package = pin.partition("==")[0].replace("-", "_")
    root, python = project_of(pin, package, OPTIONAL.get(package, ()))
    module, out = module_of(root), root / OUT
    out.unlink(missing_ok=True)
    command = [sys.executable, "-P", "-m", "suitesmith", "write", module, "--out", OUT]
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    options = {"cwd": root, "env": environment, "capture_output": True, "text": True}
    done = subprocess.run([*command, "--python", python, "--workers", "1"], **options)
    tests = out.read_text() if out.exists() else ""
    out.unlink(missing_ok=True)
    cases = [*cases_in(tests)]
    listing = "".join(f"{number}. {case}\n" for number, case in enumerate(cases, 1))
    code = fenced((root / module).read_text())
    text = f"`{module}`:\n{code}\n\nIts tests:\n{fenced(tests)}\n\nThe cases:\n{listing}"
    page = f"{pin.partition('==')[0]}-{hashlib.sha256(text.encode()).hexdigest()[:8]}.md"
    if cases:
        (folder / "pages" / page).write_text(text)
    row = {"run": label, "module": str(module), "page": page, "cases": len(cases)}
    return row | {"functions": public_functions(root / module), "said": done.stdout or done.stderr}


def cases_in(tests):
    for node in ast.parse(tests).body:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
            calls = (n for d in node.decorator_list for n in ast.walk(d) if isinstance(n, ast.Call))
            rows = [call for call in calls if ast.unparse(call.func) == "pytest.param"]
            ids = [f"[{row.keywords[0].value.value}]" for row in rows] or [""]
            yield from (node.name + id for id in ids)


def count(folder):
    for run in sorted(folder.glob("*.jsonl")):
        total = Counter()
        for row in map(json.loads, run.read_text().splitlines()):
            review = {"verdict": "no file", "not_kept": {}}
            if row["cases"]:
                review = json.loads((folder / f"pages/{row['page']}.json").read_text())
            kept = row["cases"] - len(review["not_kept"])
            total.update({review["verdict"]: 1, "cases": row["cases"], "kept": kept})
            total["functions"] += row["functions"]
        print(run.stem, dict(total))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("step", choices=["write", "count"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("set", nargs="?", choices=SETS, default="dev")
    parser.add_argument("--source", type=Path, help="the `src` of another checkout, to run instead")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    if args.step == "count":
        return count(args.folder)
    (args.folder / "pages").mkdir(parents=True, exist_ok=True)
    label = f"{args.set}-{args.source.parent.name}" if args.source else args.set
    with ThreadPoolExecutor(args.jobs) as pool:
        rows = pool.map(
            lambda pin: write(pin, args.folder, label, args.source), SETS[args.set].split()
        )
        (args.folder / f"{label}.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in rows))
    return None


if __name__ == "__main__":
    main()
