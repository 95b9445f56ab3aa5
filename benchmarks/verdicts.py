"""Our verdict on every mutant of real packages, beside a new pytest process after the same edit.

    python benchmarks/verdicts.py backcall roman ordered-set

Exits with 1 if any differs. `--python` names an interpreter that has what their tests need.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from mutation import SUBJECTS, lay_out

from suitesmith.progress import track
from suitesmith.records.mutant import Verdict
from suitesmith.runner import run_each
from suitesmith.runner.project import task_for
from suitesmith.runner.reference import plain_verdict
from suitesmith.score import open_project, score_project


def plain(tests, _, pair):
    return plain_verdict(pair[0], tests, pair[1], timeout=20)


def compare(name, root, python, workers):
    """Prints each difference, and returns how many there are."""
    lay_out(name, root)
    source = root / SUBJECTS[name].source
    project, tests, *_ = open_project(source, [root / SUBJECTS[name].tests], python)
    score = score_project(project, source, tests, reuse=False, workers=workers)
    ours = [(file, mutant, verdict) for file in score.files for mutant, verdict in file.verdicts]
    pairs = [(task_for(project, root / file.path), mutant) for file, mutant, _ in ours]
    theirs = track(run_each(partial(plain, tests), pairs, workers=workers), name, total=len(pairs))
    differences = 0
    for (file, mutant, verdict), expected in zip(ours, theirs, strict=True):
        if expected is not (Verdict.SURVIVED if verdict is Verdict.NOT_COVERED else verdict):
            print(f"{file.id_of(mutant)}: {verdict}, where plain pytest gives {expected}")
            differences += 1
    counts = ", ".join(f"{count} {verdict}" for verdict, count in score.counts.items())
    print(f"{name}: {differences} of {len(ours)} verdicts differ ({counts})", flush=True)
    return differences


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="+", choices=[n for n, s in SUBJECTS.items() if s.pin])
    parser.add_argument("--python")
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        found = [compare(n, Path(folder, n), args.python, args.workers) for n in args.subjects]
    sys.exit(any(found))


if __name__ == "__main__":
    main()
