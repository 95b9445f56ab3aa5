"""How many of the mutants that a package's own tests miss does `write --tests` kill?

    python benchmarks/survivors.py

Equivalent mutants, which no test can kill, are counted among the survivors. So the share is a
lower bound. The packages' tests run confined, and need freezegun beside pytest.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from mutation import SUBJECTS, environment, lay_out

from suitesmith import api

MODULES = {
    "itsdangerous": "itsdangerous/timed.py",
    "cachetools": "cachetools/func.py",
    "semver": "semver/version.py",
    "ordered-set": "ordered_set/__init__.py",
    "inflection": "inflection/__init__.py",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable)
    python = environment("suitesmith", parser.parse_args().python) / "python"
    print("| Module | Mutants | Missed by its tests | Of those, killed | Cases |")
    print("| --- | --: | --: | --: | --: |")
    for name, module in MODULES.items():
        with tempfile.TemporaryDirectory() as folder:
            lay_out(name, root := Path(folder, "project"))
            written = api.write(root / module, root / SUBJECTS[name].tests, python=str(python))
        missed = written.mutants - written.killed_before
        cells = (module, written.mutants, missed, missed - len(written.survivors), written.cases)
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
