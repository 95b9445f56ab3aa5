"""Finding the source files that a test file tests."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from suitesmith.check.observing import SeenCase


def sources_under_test(seen: Iterable[SeenCase], candidates: Collection[str]) -> list[str]:
    """Choose each test file's sources: the one named like it if that ran, else all it calls."""
    by_file: defaultdict[str, list[SeenCase]] = defaultdict(list)
    for case in seen:
        by_file[case.name.partition("::")[0]].append(case)
    found: set[str] = set()
    for file, cases in by_file.items():
        run = {path for case in cases for path in case.functions}
        called = {path for case in cases for path in case.entered}
        # Tests of constants or subprocesses run no traced function, so fall back on the file name.
        found.update(namesakes(file, run) or called or run or namesakes(file, candidates))
    return sorted(found)


def namesakes(test_file: str, paths: Iterable[str]) -> list[str]:
    """The paths named like a test file: `shop/cart.py` for `test_cart.py` or `test_shop_cart.py`.

    Underscores around a name are ignored, so `shop/_cart.py` matches too.
    """
    subject = re.sub(r"^tests?_+|_tests?$", "", PurePosixPath(test_file).stem).lower()

    def names(path: str) -> list[str]:
        parts = [part.strip("_") for part in path.lower().removesuffix(".py").split("/")]
        return ["_".join(parts[start:]) for start in range(len(parts))]

    return sorted(path for path in paths if subject in names(path))
