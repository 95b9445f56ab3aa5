"""What files that git ignores, and that no test reads, add to a run of `score` on one function.

python benchmarks/ignored_files.py
"""

import os
import sys
import tempfile
from pathlib import Path

from commands import SMALL
from distributions import timed

from suitesmith.analysis.tables import TextTable
from suitesmith.git import git

SIZES = (0, 0), (4_900, 100), (49_000, 100), (200, 10**7)
"""How many files, and the bytes in each."""
FILES_A_FOLDER = 1000


def measure(root, count, size):
    for name, text in (SMALL | {".gitignore": "data/\n"}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for number in range(count):
        (folder := root / f"data/{number // FILES_A_FOLDER}").mkdir(parents=True, exist_ok=True)
        with (folder / f"{number}.bin").open("wb") as file:
            file.truncate(size)
    git(root, "init")
    command = [sys.executable, "-m", "suitesmith", "score", "sizes.py"]
    environment = os.environ | {"SUITESMITH_CACHE": str(root.parent / "cache")}
    status, output, seconds, _ = timed(command, root, environment)
    if status != 0:
        sys.exit(output)
    return [f"{count:,}", f"{count * size / 1e6:,.0f}", f"{seconds:.1f}"]


def main():
    rows = []
    for count, size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(Path(folder, "project"), count, size))
    print(TextTable(["ignored files", "MB", "seconds"], rows).markdown())


if __name__ == "__main__":
    main()
