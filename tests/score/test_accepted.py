"""Which mutant an accepted entry stands for, after the code around it has changed."""

from pathlib import Path

import pytest

from suitesmith.mutants import mutate
from suitesmith.sandbox import Sandbox
from suitesmith.score import open_project
from suitesmith.score.accepted import ACCEPTED_FILE, Accepted
from suitesmith.score.changes import Changes

POST, OTHER = "src/post.py", "src/other.py"
HEAVY = "return self.weight(parcel) > 30"
OURS = f"{HEAVY}  # Ours."
SOURCE = f"""\
class Post:
    def weight(self, parcel):
        return parcel.grams / 1000

    def size(self, parcel):
        return parcel.litres

    def is_heavy(self, parcel, other):
        if parcel.by_air:
            {OURS}
        return False

    def needs_two(self, parcel):
        {HEAVY}
"""
FILES = {"pyproject.toml": "", POST: SOURCE, OTHER: ""}
BRANCH = f"        if parcel.by_air:\n            {OURS}\n"
RELEASED_ENTRIES = (
    '{"path":"src/post.py","within":"Post.is_heavy","key":"3366c48e25fc0b88",'
    '"change":"> -> >=","reason":"never 30"}\n'
    '{"path":"src/post.py","within":"Post.needs_two","key":"e79cef1e18db9f4f",'
    '"change":"> -> >=","reason":"never 30"}\n'
)
"""What `accept` wrote in the last release, for `>` in each of the two twins."""


def comparisons():
    """By id, the line of each mutant of a `>`."""
    found = {}
    for path in Path("src").rglob("*.py"):
        lines = path.read_text().split("\n")
        for mutant in mutate(path.read_text(), "default"):
            if mutant.category == "compare" and mutant.replacement == ">=":
                found[f"{path}:{mutant.id}"] = lines[mutant.line - 1]
    return found


def entries(since=None):
    project = open_project(Path("src"), []).project
    return Accepted(project, "default", since and Changes(project, since))


def accept_ours():
    [ours] = [name for name, line in comparisons().items() if "Ours" in line]
    entries().add([ours], "why", Sandbox())


def outcome(since=None):
    """Whose mutants are accepted, and how many entries are stale."""
    paths, accepted = [str(path) for path in Path("src").rglob("*.py")], entries(since)
    ids = [f"{path}:{name}" for path in paths for name in accepted.reasons(path)]
    owners = ["ours" if "Ours" in comparisons()[name] else "twin" for name in ids]
    return sorted(owners), len(accepted.stale(paths))


FOLLOWED = {
    "reformatted": {POST: (OURS, "return (self.weight(\n parcel)>30  # Ours.\n)")},
    "function renamed": {POST: ("is_heavy", "is_bulky")},
    "class renamed": {POST: ("Post", "Mail")},
    "variable renamed": {POST: ("parcel", "box")},
    "callee renamed": {POST: ("weight", "kilos")},
    "file moved": {POST: None, "src/mail/rates.py": SOURCE},
    "class moved from a twin": {
        POST: f"def f(self, parcel):\n    {HEAVY}\n",
        OTHER: SOURCE.partition("    def needs_two")[0],
    },
    "wrapped in a block": {POST: (f"  {OURS}", f"  with other:\n                {OURS}")},
    "extracted": {
        POST: (
            OURS,
            f"return self.f(parcel)\n    def f(self, parcel):\n            {OURS}",
            "        return False\n",
            "",
        )
    },
    "new twin above": {POST: (BRANCH, f"        if parcel.by_sea:\n            {HEAVY}\n{BRANCH}")},
    "new twin in a function above": {
        POST: (
            "    def is_heavy",
            f"    def f(self, parcel):\n{BRANCH.replace(OURS, HEAVY)}    def is_heavy",
        )
    },
    "copied with its branch": {POST: (BRANCH, BRANCH.replace(OURS, HEAVY) + BRANCH)},
    "old twin deleted": {POST: (f"(self, parcel):\n        {HEAVY}", "(self): pass")},
}
STALE = {
    "number changed": {POST: ("30  #", "31  #")},
    "another variable": {POST: (OURS, OURS.replace("parcel", "other"))},
    "another method": {POST: (OURS, OURS.replace("weight", "size"))},
    "deleted beside an old twin": {POST: (BRANCH, "")},
    "file deleted": {POST: None, OTHER: f"def f(self, parcel):\n    {HEAVY}\n"},
    "copied just above": {POST: (OURS, f"{HEAVY}\n            {OURS}")},
}


@pytest.mark.parametrize("name", [*FOLLOWED, *STALE])
def test_an_entry_follows_its_statement_or_is_stale(repository, name):
    repository.write(FILES)
    accept_ours()
    repository.write((FOLLOWED | STALE)[name])
    assert outcome() == ((["ours"], 0) if name in FOLLOWED else ([], 1))


def test_each_of_several_exact_copies_is_accepted_alone(repository):
    lines = ["    n += n > 1", "    n += n > 1  # Ours.", "    n += n > 1", "    n += n > 1"]
    repository.write(FILES | {POST: "\n".join(["def f(n):", lines[0], lines[0], *lines])})
    accept_ours()
    assert outcome() == (["ours"], 0)


def test_an_entry_shows_nothing_of_a_file_that_git_ignores(repository):
    repository.commit(FILES | {".gitignore": "post.py"})
    accept_ours()
    text = Path(ACCEPTED_FILE).read_text()
    assert ([w for w in ("weight", "heavy", ">") if w in text], outcome()) == ([], (["ours"], 0))


def test_entries_of_the_last_release_hold_and_are_upgraded(repository):
    repository.write(FILES | {ACCEPTED_FILE: RELEASED_ENTRIES})
    assert outcome() == (["ours", "twin"], 0)
    entries().add([], "", Sandbox())
    repository.write({POST: ("parcel", "box", "Post", "Mail")})
    assert outcome() == (["ours", "twin"], 0)
    assert Path(ACCEPTED_FILE).read_text().count("never 30") == 2


@pytest.mark.parametrize("name", ["new twin above", "file moved", "variable renamed"])
def test_entries_of_the_last_release_are_followed_from_the_base(repository, name):
    repository.commit(FILES | {ACCEPTED_FILE: RELEASED_ENTRIES})
    repository.write(FOLLOWED[name])
    assert outcome("main") == (["ours", "twin"], 0)
