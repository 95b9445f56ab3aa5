"""The gate, against its definition: whole runs of both revisions of random projects.

The generator knows which statement is which, so the expected result owes nothing to the gate's way
of matching statements or of finding what a change affects.
"""

import copy
import itertools
import json
import random
import re
import shutil
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from suitesmith.score import open_project, score_project

STYLES = ("plain", "rows", "fixture", "data", "table", "helper")


@dataclass
class Check:
    name: str
    function: str
    style: str
    inputs: list
    file: str
    is_strict: bool = True
    mark: str = ""


@dataclass
class Model:
    """Code is kept as templates, by an id that a statement keeps until it is edited."""

    statements: dict = field(default_factory=dict)
    bodies: dict = field(default_factory=dict)
    homes: dict = field(default_factory=dict)
    names: dict = field(default_factory=lambda: {"y": "y", "core": "core", "extra": "extra"})
    checks: list = field(default_factory=list)
    checks_constant: bool = True
    skipped_files: set = field(default_factory=set)
    deselected: list = field(default_factory=list)
    is_wrapped: bool = False


class Generator:
    def __init__(self, seed):
        self.random, self.ids = random.Random(seed), itertools.count(2)
        self.model = model = Model(statements={0: "{LIMIT} = 7"})
        model.names["LIMIT"] = "LIMIT"
        for _ in range(3):
            self.add_function()
        for _ in range(5):
            self.add_test()

    def pick(self, options):
        return self.random.choice(list(options))

    def statement(self, template):
        """Each number occurs once, so that no two statements are twins by chance."""
        name = next(self.ids)
        self.model.statements[name] = template.replace("#", str(name))
        return name

    def guard(self):
        return [self.statement("if {y} > #0:"), self.statement("    return {y} - #")]

    def add_function(self):
        model, name = self.model, f"f{next(self.ids)}"
        body = [self.statement(self.pick(["{y} = x * #", "{y} = x + # + {LIMIT}"]))]
        if model.bodies and self.random.random() < 0.7:
            body.append(self.statement(f"{{y}} = {{{self.pick(model.bodies)}}}({{y}}) + #"))
        body += self.guard() if self.random.random() < 0.5 else []
        model.bodies[name] = [*body, self.statement("return {y} + #")]
        model.names[name], model.homes[name] = name, "core"

    def add_test(self):
        inputs = self.random.sample([0, 1, 5, 40, 900], 2)
        facts = self.pick(self.model.bodies), self.pick(STYLES), inputs, self.pick("ab")
        self.model.checks.append(Check(f"test_{next(self.ids)}_x", *facts))

    def add_tested_function(self):
        self.add_function()
        self.add_test()
        self.model.checks[-1].function = [*self.model.bodies][-1]

    def add_guard(self):
        self.pick(self.model.bodies.values())[1:1] = self.guard()

    def add_statement(self):
        template = self.pick(["{y} = max({y}, #)", "{y} = #", "{y} = {y} % #"])
        self.pick(self.model.bodies.values()).insert(-1, self.statement(template))

    def edit_statement(self):
        self.pick(self.model.bodies.values())[-1] = self.statement("return {y} > #")

    def weaken_call(self):
        for body in self.model.bodies.values():
            if call := re.search(r"\{f\d+\}\(\{y\}\)", self.model.statements[body[1]]):
                body[1] = self.statement(self.pick([f"[{call[0]}, #]", "{y} = {y} + #"]))
                return

    def delete_test(self):
        self.model.checks.remove(self.pick(self.model.checks))

    def weaken_test(self):
        self.pick(self.model.checks).is_strict = False

    def drop_input(self):
        del self.pick(self.model.checks).inputs[1:]

    def mark_test(self):
        self.pick(self.model.checks).mark = self.pick(["skip", "xfail"])

    def shadow_test(self):
        first, second = self.random.sample(self.model.checks, 2)
        second.name, second.file = first.name, first.file

    def move_test(self):
        check = self.pick(self.model.checks)
        check.name, check.file = f"test_{next(self.ids)}_x", "c"

    def skip_file(self):
        self.model.skipped_files.add(self.pick("ab"))

    def deselect_test(self):
        self.model.deselected.append(self.pick(self.model.checks).name)

    def uncheck_constant(self):
        self.model.checks_constant = False

    def rename(self):
        self.model.names[self.pick(self.model.names)] += "_2"

    def move_function(self):
        """The newest, which nothing calls, so that the imports make no cycle."""
        self.model.homes[[*self.model.bodies][-1]] = "extra"

    def reformat(self):
        self.model.is_wrapped = True

    def change(self):
        edits = [
            *(self.add_function, self.add_test, self.add_tested_function, self.add_guard),
            *(self.add_statement, self.edit_statement, self.weaken_call, self.delete_test),
            *(self.weaken_test, self.drop_input, self.mark_test, self.shadow_test, self.move_test),
            *(self.skip_file, self.deselect_test, self.uncheck_constant, self.rename, self.rename),
            self.reformat,
        ]
        chosen = self.random.sample(edits, self.random.randint(1, 3))
        for edit in chosen + [self.move_function] * (self.random.random() < 0.2):
            edit()
        return [edit.__name__ for edit in chosen]


def source_files(model):
    """By path, each line with the id of its statement."""
    names = model.names
    files = {"core": [(0, model.statements[0].format_map(names))]}
    for function, body in model.bodies.items():
        if model.homes[function] not in files:
            files["extra"] = [(None, f"from app.{names['core']} import *")]
        lines = files[model.homes[function]]
        lines.append((None, f"def {names[function]}(x):"))
        for name in body:
            text = "    " + model.statements[name].format_map(names)
            if model.is_wrapped:
                text = re.sub(r"(return|=) (.*)", r"\1 (  # Wrapped.\n\2\n)", text)
            lines += [(name, line) for line in text.split("\n")]
    return {f"app/{names[home]}.py": lines for home, lines in files.items()}


def suite_files(model, code):
    """The tests, with the values that `code` gives."""
    names, values = model.names, {}
    exec(re.sub("from app.*", "", code), values)
    files = {"tests/test_z.py": f"from app import {names['core']}\ndef test_z():\n    pass\n"}
    if model.checks_constant:
        files["tests/test_z.py"] += (
            f"def test_k():\n    assert {names['core']}.{names['LIMIT']} == 7\n"
        )
    conftest = "import pytest\n"
    for check in model.checks:
        function, tag = names[check.function], f"{check.function}_{check.inputs[0]}"
        rows = [[x, values[function](x)] for x in check.inputs]
        imported = f"from app.{names[model.homes[check.function]]} import {function}\n"
        verdict = "== expected" if check.is_strict else "is not None"
        loop = f"    for x, expected in ROWS:\n        assert {function}(x) {verdict}\n"
        before, parameters, body = "", "", loop.replace("ROWS", str(rows))
        if check.style == "rows":
            before = f"@pytest.mark.parametrize('x, expected', {rows})\n"
            parameters, body = "x, expected", f"    assert {function}(x) {verdict}\n"
        elif check.style == "fixture":
            conftest += f"{imported}@pytest.fixture(scope='session')\ndef got_{tag}():\n"
            conftest += f"    return {function}({rows[0][0]})\n"
            parameters = f"got_{tag}"
            body = f"    expected = {rows[0][1]}\n    assert got_{tag} {verdict}\n"
        elif check.style == "data":
            files[f"data/{tag}.json"] = json.dumps(rows)
            body = loop.replace("ROWS", f"json.load(open('data/' + '{tag}' + '.js' + 'on'))")
        elif check.style == "table":
            before, body = f"ROWS_{tag} = {rows}\n", loop.replace("ROWS", f"ROWS_{tag}")
        elif check.style == "helper":
            before, body = f"def help_{tag}():\n{body}", f"    help_{tag}()\n"
        mark = f"@pytest.mark.{check.mark}\n" if check.mark else ""
        skip = "pytest.skip('later', allow_module_level=True)\n"
        start = "import json, pytest\n" + (skip if check.file in model.skipped_files else "")
        text = files.get(path := f"tests/test_{check.file}.py", start)
        text += "" if imported in text else imported
        files[path] = f"{text}{before}{mark}def {check.name}({parameters}):\n{body}"
    left_out = " and ".join(f"not {name}" for name in model.deselected)
    settings = f"[pytest]\naddopts = -k '{left_out}'\n"
    return files | {"tests/conftest.py": conftest, "pytest.ini": settings, "app/__init__.py": ""}


def save(model, repository):
    for folder in ("app", "tests", "data"):
        shutil.rmtree(folder, ignore_errors=True)
    lines = source_files(model)
    texts = {path: "".join(f"{text}\n" for _, text in found) for path, found in lines.items()}
    repository.commit(texts | suite_files(model, "".join(texts.values())))


def score(since=None):
    project = open_project(Path("app"), ["tests"]).project
    return score_project(project, Path("app"), [], since=since, reuse=False, workers=1)


def identities(model, whole):
    """By id, a name for each mutant that holds in both revisions. Imports have none."""
    lines, seen, found = source_files(model), Counter(), {}
    for file in whole.files:
        for mutant, _ in file.judgements:
            if (statement := lines[file.path][mutant.line - 1][0]) is not None:
                seen[kind := (statement, mutant.category, mutant.id.rpartition(":")[2])] += 1
                found[file.id_of(mutant)] = (*kind, seen[kind])
    return found


def missed(result):
    return {file.id_of(mutant) for file, mutant, _ in result.missed()}


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 60))]
)
def test_the_gate_counts_what_whole_runs_of_both_revisions_would(repository, request, seed):
    if seed % 3:
        request.getfixturevalue("subsets")
    generator = Generator(seed)
    old = copy.deepcopy(generator.model)
    save(old, repository)
    before = score()
    edits = generator.change()
    save(generator.model, repository)
    after, gate = score(), score("HEAD~1")

    was, now = identities(old, before), identities(generator.model, after)
    caught = {identity for name, identity in was.items() if name not in missed(before)}
    expected = {
        name
        for name in missed(after) & now.keys()
        if now[name][0] not in old.statements or now[name] in caught
    }
    assert missed(gate) == expected, edits
    old_gaps = {file.id_of(mutant) for file in gate.files for mutant, _ in file.old_gaps}
    assert old_gaps <= missed(after) - expected, edits
